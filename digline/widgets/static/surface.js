// Shows HTML that the kernel escaped, and tells the kernel which `data-pick` element was chosen.
export default {
  render({ model, el }) {
    const draw = (html) => {
      const focused = el.contains(document.activeElement) && document.activeElement.dataset.pick;
      el.innerHTML = html;
      if (focused) el.querySelector(`[data-pick="${focused}"]`)?.focus({ preventScroll: true });
    };
    const pick = (event) => {
      const chosen = event.target.closest("[data-pick]");
      if (chosen) model.send({ pick: Number(chosen.dataset.pick) });
    };
    el.addEventListener("click", pick);
    el.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      pick(event);
    });
    model.on("change:value", () => draw(model.get("value")));
    model.on("msg:custom", (message) => draw(message.html));
    draw(model.get("value"));
    model.send({ ready: true });
  },
};
