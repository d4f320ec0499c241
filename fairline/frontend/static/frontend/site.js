// Small conveniences. Every page works without them.

function addCopyButtons(root) {
  for (const block of navigator.clipboard ? root.querySelectorAll("pre[data-copy]") : []) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet copy", textContent: "Copy" });
    button.onclick = () => navigator.clipboard.writeText(block.textContent).then(() => (button.textContent = "Copied"));
    block.before(button);
  }
}
addCopyButtons(document);

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-add-row]")) return;
  const last = target.previousElementSibling.querySelector("tbody tr:last-child");
  const row = last.cloneNode(true);
  for (const input of row.querySelectorAll("input")) input.value = "";
  last.after(row);
  row.querySelector("input").focus();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});
