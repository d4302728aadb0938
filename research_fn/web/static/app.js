// The server renders every page. This sends their forms to the REST API and keeps them up to date.
import { showKind, senders } from "./forms.js";
import { follow, localiseTimes, refresh } from "./live.js";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const send = senders[form.dataset.send];
  if (!send) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const refusal = form.querySelector(".refusal");
  refusal.replaceChildren();
  form.ariaBusy = "true";
  try {
    const next = await send(form, event.submitter);
    if (next) return location.assign(next);
  } catch (error) {
    // Backticks mark code in the API's messages.
    const parts = error.message.split("`");
    refusal.append(...parts.map((text, n) => (n % 2 ? Object.assign(document.createElement("code"), { textContent: text }) : text)));
    refusal.scrollIntoView({ block: "nearest" });
  }
  form.ariaBusy = null;
  await refresh();
  if (!form.isConnected) document.querySelector("h1").focus(); // the keyboard's place went with the form
});

document.addEventListener("click", (event) => {
  const verdict = event.target.closest("[data-verdict]")?.dataset.verdict;
  if (verdict) showNextClaim(verdict);
});

let shown;

function showNextClaim(verdict) {
  const openers = new Map(); // the first citation of each claim
  for (const citation of document.querySelectorAll(".claim .citation")) {
    const card = citation.popoverTargetElement;
    if (!openers.has(card) && card.querySelector(".verdict")?.textContent === verdict) openers.set(card, citation);
  }
  const citations = [...openers.values()];
  shown = citations[(citations.indexOf(shown) + 1) % citations.length];
  shown?.scrollIntoView({ block: "center" });
  shown?.focus();
  shown?.click();
}

const start = document.querySelector("[data-send=start]");
if (start) {
  start.addEventListener("change", () => showKind(start));
  // A field that is out of range cannot say so inside closed options.
  start.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);
  start.elements.topic.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    start.requestSubmit();
  });
  // The browser may restore the form as it was left.
  addEventListener("pageshow", () => {
    start.ariaBusy = null;
    showKind(start);
  });
  showKind(start);
}
localiseTimes(document);
follow();
