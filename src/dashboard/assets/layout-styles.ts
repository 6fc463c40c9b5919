export const LAYOUT_STYLES = /* css */ `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0e1016); --card: light-dark(#fff, #171a22); --sunken: light-dark(#f2f3f6, #1f232e);
  --line: light-dark(#e3e5eb, #292e3b); --edge: light-dark(#c7cbd6, #414859);
  --text: light-dark(#1a1d27, #e7e9ef); --muted: light-dark(#5a6173, #9ea6b8);
  --accent: light-dark(#4338ca, #a9b4fc); --solid: light-dark(#4f46e5, #5850ec);
  font: 14px/1.45 Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif;
}
.good { --ink: light-dark(#11693a, #63d897); --fill: light-dark(#27a866, #34b873); }
.bad { --ink: light-dark(#b3261e, #ff9a92); --fill: light-dark(#e5484d, #ef5a5f); }
.warn { --ink: light-dark(#824d00, #f3c264); --fill: light-dark(#eba21a, #e3a52c); }
.busy { --ink: var(--accent); --fill: light-dark(#6366f1, #7c83f7); }
.idle { --ink: var(--muted); --fill: light-dark(#c3c8d4, #4a5264); }

* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); }
h1, h2, h3, p, dl, dd, pre, fieldset { margin: 0; }
h1 { font-size: 1.55rem; font-weight: 650; letter-spacing: -.02em; overflow-wrap: anywhere; }
h2 { font-size: 1rem; font-weight: 600; overflow-wrap: anywhere; }
h3 { font-size: 1rem; font-weight: 500; }
a { color: var(--accent); text-decoration: none; }
a:hover, p a, .banner a { text-decoration: underline; }
small { display: block; font-size: .87rem; color: var(--muted); }
small.bad, strong.bad { color: var(--ink); }
code, pre { font: .88rem/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace; overflow-wrap: anywhere; }
pre { padding: 10px 12px; max-height: 22rem; overflow: auto; white-space: pre-wrap; background: var(--sunken); border-radius: 8px; }
time, .nowrap { white-space: nowrap; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.muted { color: var(--muted); }
.unseen, .skip:not(:focus) { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
.skip:focus { position: fixed; z-index: 3; top: 8px; left: 8px; padding: 8px 12px; background: var(--card); }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
.row.end { justify-content: flex-end; }
.stack, main, .body { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 16px; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 380px), 1fr)); gap: 16px; }

#shell { display: grid; grid-template-columns: 216px minmax(0, 1fr); min-height: 100vh; }
#shell::before { content: ''; }
#shell::before, .sidebar { grid-area: 1 / 1; background: var(--card); border-right: 1px solid var(--line); }
main { width: 100%; max-width: 1440px; margin-inline: auto; padding: 24px 28px 56px; }
main:focus-visible { outline: none; }
.page { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 12px; }
.page > div > p { margin-top: 2px; color: var(--muted); overflow-wrap: anywhere; }
.crumb::before { content: '‹ '; }
.brand { display: flex; align-items: center; gap: 10px; font-size: 1.1rem; font-weight: 650; letter-spacing: -.01em; }
.sidebar { position: sticky; top: 0; height: 100vh; overflow-y: auto; display: flex; flex-direction: column; gap: 20px; padding: 22px 12px 16px; }
.sidebar .brand, .status { padding-inline: 10px; }
nav { display: grid; gap: 16px; }
nav span { display: block; padding: 0 10px 4px; font-size: .78rem; font-weight: 600; letter-spacing: .05em; text-transform: uppercase; color: var(--muted); }
nav a { display: flex; align-items: center; gap: 10px; padding: 6px 10px; border-radius: 7px; color: var(--text); white-space: nowrap; }
nav a:hover { background: var(--sunken); text-decoration: none; }
nav a[aria-current] { background: color-mix(in srgb, var(--solid) 12%, var(--card)); color: var(--accent); font-weight: 600; }
nav svg { width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round; opacity: .8; }
.status { display: grid; gap: 10px; margin-top: auto; }
.dot, #live::before { content: ''; display: inline-block; width: 8px; height: 8px; margin-right: 7px; border-radius: 50%; background: var(--fill, var(--edge)); }
#live[aria-pressed=true] { --fill: #27a866; }
.sign-in { max-width: min(360px, 100% - 32px); margin-top: 18vh; padding: 28px; }
.sign-in form > button { width: 100%; padding-block: 8px; }

@media (max-width: 860px) {
  #shell { display: block; }
  #shell::before { content: none; }
  main { padding: 16px 14px 48px; }
  .sidebar { position: static; height: auto; display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 8px; padding: 12px 4px 6px; border-right: 0; border-bottom: 1px solid var(--line); }
  nav { grid-area: 2 / 1 / 3 / 3; display: flex; gap: 0; padding: 4px 10px; overflow-x: auto; }
  nav div { display: flex; }
  nav span, .status p { display: none; }
}
`;
