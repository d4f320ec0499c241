// A browser shows nothing while it sends a large form, so these forms are sent with a progress bar.
document.addEventListener("submit", (event) => {
  const form = event.target;
  const chosen = form.querySelector("input[type=file]");
  if (!form.matches("[data-progress]") || !chosen?.files.length) return;
  event.preventDefault();

  const bar = form.appendChild(document.createElement("progress"));
  bar.setAttribute("aria-label", "Sending");
  event.submitter.disabled = true;

  const request = new XMLHttpRequest();
  request.upload.onprogress = (sent) => Object.assign(bar, { max: sent.total, value: sent.loaded });
  request.onloadend = () => {
    const page = new DOMParser().parseFromString(request.responseText, "text/html").querySelector("main");
    if (page && request.responseURL !== form.action) return location.assign(request.responseURL);
    if (page) return document.querySelector("main").replaceWith(page); // the form again, with its errors
    const notice = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
    notice.textContent = request.status === 413 ? JSON.parse(request.responseText).detail : "The upload did not arrive. Try again.";
    bar.replaceWith(notice);
    event.submitter.disabled = false;
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
});
