// Talks to the server, and says so when it or Redis cannot be reached.

import { showTrouble } from "./trouble.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
const POLL_MILLISECONDS = 1000;

export const jobPath = (job, part) => `jobs/${encodeURIComponent(job)}/${part}`;
export const get = (path, query = {}) => send(`${path}?${new URLSearchParams(query)}`, {});
export const post = (path, fields = {}) =>
  send(path, { method: "POST", body: JSON.stringify(fields) });

async function send(path, options) {
  const headers = {
    Authorization: `Bearer ${encodeURIComponent(token)}`,
    "Content-Type": "application/json",
  };
  let response, data;
  try {
    response = await fetch(`/api/${path}`, { headers, ...options });
    data = await response.json();
  } catch {
    data = {
      error: response ? "The dashboard has met a fault." : "The dashboard does not answer.",
    };
  }
  const status = response?.status;
  const isLost = !response || [401, 503].includes(status);
  showTrouble(isLost && data.error, status === 401);
  if (response?.ok) return data;
  throw Object.assign(new Error(data.error), { fields: data.fields ?? {}, isLost, status });
}

export const pause = (milliseconds = POLL_MILLISECONDS) =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

// Until the view is left. A hidden tab asks nothing.
export async function poll(view, path, show) {
  for (; view.isConnected; await pause()) {
    try {
      if (!document.hidden) show(await get(path));
    } catch (error) {
      if (!error.isLost) throw error;
    }
  }
}

// Once, but through an outage.
export async function fetchFor(view, path, query = {}) {
  for (;; await pause()) {
    try {
      return await get(path, query);
    } catch (error) {
      if (!error.isLost || !view.isConnected) throw error;
    }
  }
}
