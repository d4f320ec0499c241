// Sends a form's files by the tus protocol, so that a broken connection or a closed tab loses nothing.

const PIECE = 16 * 1024 * 1024;
const MOST_FAILURES = 8;

class Refusal extends Error {}

async function tus(form, method, url, headers = {}, body = undefined) {
  headers = { ...headers, "Tus-Resumable": "1.0.0", "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  const response = await fetch(url, { method, headers, body });
  if (response.ok || (method === "HEAD" && response.status === 404)) return response;
  if (response.status >= 500 || response.status === 409) throw new Error(response.statusText);
  throw new Refusal((await response.json().catch(() => ({}))).detail ?? response.statusText);
}

// Where this file's transfer stands, also if it was begun before the page was loaded.
async function resume(form, file) {
  const key = `transfer ${file.name} ${file.size} ${file.lastModified}`;
  let path = localStorage.getItem(key);
  let response = path && (await tus(form, "HEAD", path));
  if (!response?.ok) {
    const name = btoa(String.fromCharCode(...new TextEncoder().encode(file.name)));
    response = await tus(form, "POST", form.dataset.transfers, { "Upload-Length": file.size, "Upload-Metadata": `filename ${name}` });
    path = new URL(response.headers.get("Location")).pathname;
    localStorage.setItem(key, path);
  }
  return { key, path, offset: Number(response.headers.get("Upload-Offset")) };
}

async function send(form, file, report) {
  for (let failures = 0; ; failures++) {
    try {
      const transfer = await resume(form, file);
      for (let { offset } = transfer; offset < file.size; failures = 0) {
        report(offset);
        const headers = { "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream" };
        const response = await tus(form, "PATCH", transfer.path, headers, file.slice(offset, offset + PIECE));
        offset = Number(response.headers.get("Upload-Offset"));
      }
      return transfer;
    } catch (error) {
      if (error instanceof Refusal || failures === MOST_FAILURES) throw error;
      await new Promise((wake) => setTimeout(wake, 250 * 2 ** failures));
    }
  }
}

async function sendAll(form, files, bar) {
  let done = 0;
  bar.max = files.reduce((sum, file) => sum + file.size, 1);
  const transfers = [];
  for (const file of files) {
    transfers.push(await send(form, file, (offset) => (bar.value = done + offset)));
    done += file.size;
  }
  return transfers;
}

for (const form of document.querySelectorAll("form[data-transfers]")) {
  const chooser = form.querySelector("input[type=file]");
  form.ondragover = (event) => event.preventDefault();
  form.ondrop = (event) => {
    event.preventDefault();
    chooser.files = event.dataTransfer.files;
  };
  form.onsubmit = async (event) => {
    if (!chooser.files.length) return;
    event.preventDefault();
    form.querySelector("[role=alert]")?.remove();
    const bar = form.appendChild(Object.assign(document.createElement("progress"), { ariaLabel: "Sending" }));
    event.submitter.disabled = true;
    try {
      const transfers = await sendAll(form, [...chooser.files], bar);
      for (const earlier of form.querySelectorAll("input[name=transfer]")) earlier.remove();
      for (const { path } of transfers) {
        // Not form.append, which a field of that name hides.
        form.appendChild(Object.assign(document.createElement("input"), { type: "hidden", name: "transfer", value: path.split("/").at(-2) }));
      }
      chooser.value = "";
      form.submit();
    } catch (error) {
      const textContent = error instanceof Refusal ? error.message : "The connection is down. Send it again to go on from where it stopped.";
      bar.replaceWith(Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent }));
      event.submitter.disabled = false;
    }
  };
}
