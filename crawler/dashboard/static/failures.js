// The failed URLs, with the pages that link to them.

import { address, card, go, h, pageLink, pager, soft, table } from "./dom.js";
import { load } from "./explore.js";
import { field, form } from "./forms.js";
import { retryForm } from "./steering.js";
import { amount, count } from "./words.js";

const ROWS = 100;

export async function failuresView(view, job, { reason = "", offset = 0 }) {
  view.append(h("h1", {}, `Failures of ${job}`));
  const found = await load(view, job, "failures", { reason, offset });
  const all = Object.values(found.reasons).reduce((sum, each) => sum + each, 0);
  if (!all) return view.append(h("p.card", {}, "No URL has failed."));
  view.append(filterCard(job, reason, found.reasons, all));
  if (!found.total) {
    const others = `${amount(all, "URL has", "URLs have")} failed for other reasons.`;
    return view.append(h("p.card", {}, `No failure's reason has “${reason}” in it. ${others}`));
  }
  const addressAt = (offset) => address(job, "failures", { reason, offset });
  if (found.offset >= found.total) return location.replace(addressAt(0));
  const [first, end] = [found.offset, found.offset + found.urls.length];
  const turns = () => pager(first, end, found.total, ROWS, addressAt);
  const range = `${count(first + 1)} to ${count(end)} of ${count(found.total)}`;
  view.append(
    h("div.row.apart", {}, retryForm(job, reason), turns()),
    card(`${reason || "Failed URLs"}: ${range}`, failuresTable(job, found.urls)),
    turns(),
  );
}

function filterCard(job, reason, reasons, all) {
  const link = (text, value, total) =>
    h(
      "a",
      { href: address(job, "failures", { reason: value }), "aria-current": value === reason },
      `${text} (${count(total)})`,
    );
  return h(
    "div.card.stack.close",
    {},
    h(
      "div.row.filters",
      {},
      link("All", "", all),
      Object.entries(reasons).map(([name, total]) => link(name, name, total)),
    ),
    form(
      "form.inline",
      (fields) => go(address(job, "failures", { reason: fields.reason.trim() })),
      field("reason", "Part of a reason", { type: "search", value: reason }),
      h("button", {}, "Filter"),
    ),
  );
}

function failuresTable(job, rows) {
  const sources = ({ linked_from: links, links_in: total }) => [
    links.map((link) => h("div", {}, pageLink(job, link.url), link.anchor && ` “${link.anchor}”`)),
    total > links.length && soft(`and ${count(total - links.length)} more`),
    !total && soft("No stored page"),
  ];
  return table(rows, "They have been put back meanwhile.", [
    ["URL", (row) => pageLink(job, row.url), "wraps"],
    ["Reason", (row) => row.reason],
    ["Linked from", sources, "wraps"],
  ]);
}
