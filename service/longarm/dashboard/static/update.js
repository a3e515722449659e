// Brings a part of the page up to date without disturbing the person who is using it.
// `idiomorph.min.js` is dist/idiomorph.min.js of the npm package idiomorph 0.8.0, unchanged.

const callbacks = {
  // A form that is being edited is left alone.
  beforeNodeMorphed: (old, fresh) => !old.matches?.("[data-editing]") && !old.isEqualNode(fresh),
  // An error stays until the next change is sent.
  beforeNodeRemoved: (old) => !old.matches?.(".error"),
  // Open panels stay open, the chosen tab stays chosen, and typed text stays as it is.
  beforeAttributeUpdated: (name, element) =>
    name !== "open" &&
    !element.matches(".tabs input") &&
    !(name === "value" && element.matches("textarea, input:not([type])")),
};

export function update(element, fresh) {
  const focused = document.activeElement;
  holdRowsStill(element, fresh);
  Idiomorph.morph(element, fresh, { callbacks });
  // In some browsers, an element that is moved loses the focus.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** If a row moved under the pointer, someone could pause the wrong arm. */
function holdRowsStill(element, fresh) {
  const inUse = ":is(:hover, :focus-within)";
  const body = element.querySelector(`#table-of-arms tbody${inUse}:has(button)`);
  const freshBody = fresh.querySelector("#table-of-arms tbody");
  if (!body || !freshBody) return;
  const rows = [...body.rows].map(
    (row) => freshBody.rows.namedItem(row.id) ?? (row.matches(inUse) && row.cloneNode(true)),
  );
  freshBody.prepend(...rows.filter(Boolean));
}
