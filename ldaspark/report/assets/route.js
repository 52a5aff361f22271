// The address holds all that decides a view, so that links and the history work.
export const current = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const address = (state) =>
  `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== "" && value != null))}`;

export function go(changes) {
  location.hash = address({ ...current(), ...changes });
}

export const documentsAddress = (filters) => address({ view: "documents", ...filters });

// For typing and sliding, which redraw their own part and should not fill the history.
export function adjust(changes) {
  history.replaceState(history.state, "", address({ ...current(), ...changes }));
}
