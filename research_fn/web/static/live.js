// Keeps the part of a page marked data-live as the server would render it now.
const LIST_EVERY = 2000; // milliseconds
const RETRY_AFTER = 3000;
const LEAST_GAP = 200;

const live = document.querySelector("[data-live]");
let pending = Promise.resolve();
let queued = null;
let stream = null;

// Calls that come while a fetch is under way share the next one.
export function refresh() {
  queued ??= pending.then(() => {
    queued = null;
    const done = update();
    pending = done.then(() => new Promise((resolve) => setTimeout(resolve, LEAST_GAP)));
    return done;
  });
  return queued;
}

async function update() {
  let page;
  try {
    const response = await fetch(location.pathname + location.search, { headers: { Accept: "text/html" } });
    if (response.status >= 500) throw new Error(); // a proxy, while the server restarts
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    document.getElementById("connection").hidden = false;
    return;
  }
  document.getElementById("connection").hidden = true;
  const fresh = page.querySelector("[data-live]");
  if (!fresh) return location.reload(); // deleted, or signed out: the server's page says which
  if (live.querySelector("[aria-busy]")) return; // a form in mid-send refreshes when it is done
  if (fresh.dataset.status !== live.dataset.status) {
    document.getElementById("announcer").textContent = `The run is now ${fresh.dataset.status}.`;
  }
  document.title = page.title;
  localiseTimes(fresh);
  morph(live, fresh);
  listen();
}

// Changes only what differs, so that focus, selection, typed text and open evidence survive.
function morph(old, fresh) {
  if (old.isEqualNode(fresh) || old.dataset?.keep !== undefined) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  const keyOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.dataset?.keep}`;
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let place = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept) morph(kept, node);
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? node, place);
  }
}

// A browser allows six connections to a server, so a hidden tab gives its stream up.
function listen() {
  if (document.hidden || !live.dataset.events) {
    stream?.close();
    stream = null;
  } else if (!stream) {
    stream = new EventSource(live.dataset.events);
    stream.onmessage = refresh;
    stream.onerror = () => {
      stream.close();
      refresh();
      setTimeout(() => ((stream = null), listen()), RETRY_AFTER);
    };
  }
}

export function follow() {
  if (!live) return;
  document.addEventListener("visibilitychange", () => (document.hidden ? listen() : refresh()));
  if (!live.dataset.status) setInterval(() => document.hidden || refresh(), LIST_EVERY);
  listen();
}

export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}
