// Put a view into `host`, apart from the page's styles and from a notebook's keys.
function attach(host, html) {
  host.attachShadow({ mode: "open" }).innerHTML = html;
  const view = host.shadowRoot.querySelector(".view");
  view.addEventListener("keydown", (event) => {
    const saves = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
    if (!saves) event.stopPropagation(); // to a notebook, "d d" means "delete this cell"
  });
  return view;
}

// Build each view that is waiting for this script. An untrusted one has lost its data.
function mount(version, start) {
  for (const host of document.querySelectorAll(`.ha-view[data-script="${version}"]`)) {
    const content = host.querySelector('script[type="application/json"]');
    if (host.shadowRoot || !content) continue;
    const { html, data } = JSON.parse(content.textContent);
    for (const standIn of host.querySelectorAll("p, pre")) standIn.remove();
    const view = attach(host, html);
    view.addEventListener("keydown", ({ key }) => {
      if (key === "Escape") host.closest("[tabindex]")?.focus();
    });
    start(view, data);
  }
}
