// What stands between the page and its data: an outage, or a token that is no longer good.

import { h, patch } from "./dom.js";
import { field, form } from "./forms.js";

const banner = document.getElementById("trouble");
const signIn = h(
  "section.card.stack.sign-in",
  {},
  h("h1", {}, "This link does not work any more"),
  h(
    "p.prose",
    {},
    "The dashboard prints a new link each time it starts. Open that one, or paste it here to go " +
      "on where you were. With DASHBOARD_TOKEN in its environment, the link stays the same.",
  ),
  form("form.inline", useLink, field("link", "The new link"), h("button.main", {}, "Go on")),
);

function useLink({ link }) {
  const token = link.trim().match(/(?:^|token=)([\w-]{16,})(?:$|[&#])/)?.[1];
  if (!token) throw new Error("That is not the link. It ends in ?token= and some 30 characters.");
  history.replaceState(null, "", `?token=${token}${location.hash}`);
  location.reload();
}

// With no `message`, all is well.
export function showTrouble(message, needsToken) {
  if (!needsToken) signIn.remove();
  else if (!signIn.isConnected) banner.after(signIn);
  banner.hidden = !message || needsToken;
  patch(banner, message && `${message} Trying again.`);
}
