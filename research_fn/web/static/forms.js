// What each form sends to the REST API. A sender throws an Error whose message is for the person,
// and returns the address of the page to go to, if it is another.

async function call(method, path, body) {
  const isJson = body && !(body instanceof FormData);
  const request = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(path, { method, ...request }).catch(() => {
    throw new Error("The server does not answer. Check that `research-fn serve` is running, and try again.");
  });
  const reply = await response.json().catch(() => ({}));
  if (response.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  if (!response.ok) throw new Error(reply.detail ?? `The server answered ${response.status}. Try again.`);
  return reply;
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.valueAsNumber;
  const { split } = field.dataset;
  return split ? field.value.split(new RegExp(split)).filter((part) => part.trim()) : field.value.trim();
}

export function showKind(form) {
  for (const part of form.querySelectorAll("[data-kinds]")) {
    part.hidden = !part.dataset.kinds.split(" ").includes(form.elements.kind.value);
    for (const field of part.querySelectorAll("input, textarea")) field.disabled = part.hidden;
  }
}

async function start(form) {
  const fields = [...form.elements].filter((field) => field.name && !field.disabled && field.value.trim());
  const typed = fields.filter((field) => !["file", "radio"].includes(field.type));
  const { paper, ...body } = Object.fromEntries(typed.map((field) => [field.name, valueOf(field)]));
  const [files = []] = fields.filter((field) => field.type === "file").map((field) => [...field.files]);
  body.kind = form.elements.kind.value;
  if (body.kind === "reproduce" && !paper === !files.length) throw new Error("Name the paper or upload its PDF, one of the two.");
  if (body.offline && !files.length) throw new Error("An offline run needs a library. Choose your files, or untick Offline.");
  const uploads = await upload(files, form.querySelector("[role=status]"));
  Object.assign(body, body.kind === "reproduce" ? { topic: paper ?? uploads[0] } : { topic: body.topic ?? "", libraries: uploads });
  return `/view/${(await call("POST", "/runs", body)).id}`;
}

async function upload(files, status) {
  const ids = [];
  try {
    for (const file of files) {
      status.textContent = `Reading ${file.name}…`;
      const body = new FormData();
      body.append("file", file);
      ids.push((await call("POST", "/uploads", body)).id);
    }
  } finally {
    status.textContent = "";
  }
  return ids;
}

async function control(form, button) {
  const run = form.getAttribute("action");
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  if (button.value === "delete") {
    await call("DELETE", run);
    return "/#runs";
  }
  await call("POST", `${run}/${button.value}`, { model: form.elements.model?.value.trim() || undefined });
}

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return ["text", "textarea"].includes(field.type) && ![field.defaultValue, ""].includes(field.value.trim());
}

function detailsOf(changed) {
  const details = {};
  const add = (name, values) => (details[name] ??= []).push(...values);
  for (const field of changed) {
    if (field.name === "papers") add(field.checked ? "keep" : "drop", [field.value]);
    else if (field.name === "sections") add("sections", [Number(field.value)]);
    else if (field.dataset.split) add(field.name, valueOf(field));
    else details[field.name] = valueOf(field);
  }
  return details;
}

async function answer(form, button) {
  const run = form.getAttribute("action");
  const send = (action, checkpoint, details) => call("POST", `${run}/answer`, { action, checkpoint, ...details });
  const changed = [...form.elements].filter(isChanged);
  const takes = (button, field) => (button.dataset.takes ?? "").split(" ").includes(field.name);
  const { needs, requires } = button.dataset;
  if (needs && !changed.some((field) => field.name === (requires ?? field.name))) throw new Error(needs);
  const unsent = button.value === "approve" && changed.find((field) => !takes(button, field));
  if (unsent) {
    const other = [...form.querySelectorAll("button")].findLast((other) => takes(other, unsent));
    throw new Error(`Approving would lose your changes. Press ${other.textContent} to apply them, or clear them.`);
  }
  const details = detailsOf(changed.filter((field) => takes(button, field)));
  const checkpoint = form.elements.checkpoint.value;
  if (button.value !== "approve" || !changed.length) {
    await send(button.value, checkpoint, { ...details, tier: form.elements.tier?.value });
  } else {
    // Changes go as an edit. A brief then goes on by itself, while a shortlist comes back to be approved.
    await send("edit", checkpoint, details);
    const next = details.keep || details.drop ? (await call("GET", `${run}/wait`)).checkpoint : null;
    if (next?.name === "shortlist" && !next.notes.length) await send("approve", next.id);
  }
}

export const senders = { start, control, answer };
