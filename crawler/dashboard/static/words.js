// Numbers, times and lists as people read them.

export const count = (value) => value.toLocaleString("en");
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const score = (value) =>
  value && Math.abs(value) < 1e-4 ? value.toExponential(2) : figure(value);
export const percent = (value) => `${figure(Math.round(value * 1000) / 10)}%`;
export const moment = (stamp) =>
  new Date(stamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
export const minute = (stamp) =>
  new Date(stamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
export const amount = (value, one, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;

// As "306 pages and 1 redirect". A part has the arguments of `amount`; those of 0 are left out.
export const amounts = (...parts) =>
  listed(parts.filter(([value]) => value).map(([value, one, many]) => amount(value, one, many)));

export function span(seconds) {
  for (const [unit, length] of Object.entries({ days: 86400, h: 3600, min: 60 })) {
    if (seconds >= 1.5 * length) return `${Math.round(seconds / length)}\u00a0${unit}`;
  }
  return `${seconds < 10 ? figure(Math.round(seconds * 100) / 100) : Math.round(seconds)}\u00a0s`;
}

export function size(bytes) {
  for (const [unit, length] of Object.entries({ TB: 1e12, GB: 1e9, MB: 1e6 })) {
    if (bytes >= 0.9995 * length) return `${figure(bytes / length)}\u00a0${unit}`;
  }
  return `${Math.ceil(bytes / 1000)}\u00a0kB`;
}
