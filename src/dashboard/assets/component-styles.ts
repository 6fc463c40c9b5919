export const COMPONENT_STYLES = /* css */ `
.card, .stat { min-width: 0; background: var(--card); border: 1px solid var(--line); border-radius: 10px; box-shadow: 0 1px 2px #0000000a; }
.card > header { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 8px; min-height: 48px; padding: 8px 16px; border-bottom: 1px solid var(--line); }
.body { gap: 12px; padding: 16px; overflow-wrap: anywhere; }
.stats { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 16px; }
.stat { padding: 12px 16px; }
.stat > span, dt { color: var(--muted); }
.stat strong { display: block; font-size: 1.55rem; font-weight: 650; letter-spacing: -.02em; }
.facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(45%, 170px), 1fr)); gap: 14px 24px; }
dt { font-size: .87rem; }
.badge { display: inline-block; padding: 1px 9px; border-radius: 99px; font-size: .86rem; font-weight: 550; white-space: nowrap; }
.badge, .banner { color: var(--ink); background: color-mix(in srgb, var(--fill) 14%, var(--card)); }
.badge.idle { background: var(--sunken); }
.banner { padding: 11px 16px; border: 1px solid color-mix(in srgb, var(--fill) 45%, var(--card)); border-radius: 10px; overflow-wrap: anywhere; }
.banner a { color: inherit; }
.banner form { margin-top: 8px; }
.empty { padding: 36px 16px; text-align: center; color: var(--muted); overflow-wrap: anywhere; }
.empty strong { font-weight: 550; color: var(--text); }
.plain, .gates, .legend { margin: 0; padding: 0; list-style: none; }
.plain li { margin-bottom: 4px; padding: 3px 8px; background: var(--sunken); border-radius: 6px; word-break: break-all; }
.gates li { display: flex; gap: 8px; padding-block: 2px; }
.gates li.good { color: var(--muted); }
.gates [role=img] { flex: 0 0 14px; color: var(--ink); font-weight: 700; }
.copyable { display: flex; align-items: center; justify-content: space-between; gap: 12px; padding: 10px 12px; background: var(--sunken); border-radius: 8px; }
summary { cursor: pointer; }
details pre { margin-top: 6px; }

.table { position: relative; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 9px 10px; text-align: left; }
:is(th, td):first-child { padding-left: 16px; }
:is(th, td):last-child { padding-right: 16px; }
th { font-size: .87rem; font-weight: 550; color: var(--muted); white-space: nowrap; }
tbody tr { border-top: 1px solid var(--line); }
td > div { max-width: 34rem; overflow-wrap: break-word; }
td:last-child > div { max-width: none; }
td:last-child > div:not(:has(.row)) { max-width: 34rem; }
td .row:not(.wrap) { flex-wrap: nowrap; }
td > div > .row > button, td .row > * > button { padding: 3px 9px; font-size: .92rem; }
.name { font-weight: 550; }
.ticked { display: flex; align-items: center; gap: 12px; }
.ticked > div { min-width: 0; }
.toolbar, .pager { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; padding: 10px 16px; }
.toolbar { border-bottom: 1px solid var(--line); }
.toolbar > input[type=search] { flex: 1 1 90px; width: 0; }
.toolbar > input:first-child { flex: 3 1 180px; }
.selection { gap: 8px 18px; min-height: 52px; background: var(--sunken); }
.selection > label { display: flex; align-items: center; gap: 8px; }
.selection > .row { margin-left: auto; }
.card:not(:has([type=checkbox]:checked)) .selection > .row { display: none; }
.pager { border-top: 1px solid var(--line); }
.pager span { margin-right: auto; }
.tabs { display: flex; padding: 3px; border: 1px solid var(--line); border-radius: 9px; background: var(--sunken); }
.tabs a { padding: 3px 14px; border-radius: 6px; color: var(--muted); }
.tabs [aria-current] { background: var(--card); color: var(--text); font-weight: 550; box-shadow: 0 1px 2px #0002; }

button, .button, input, select, textarea { padding: 5px 11px; font: inherit; color: var(--text); background: var(--card); border: 1px solid var(--edge); border-radius: 7px; }
button, .button { font-weight: 500; white-space: nowrap; cursor: pointer; }
button:hover, .button:hover { background: var(--sunken); text-decoration: none; }
button.primary { color: #fff; background: var(--solid); border-color: var(--solid); }
button.danger { color: light-dark(#b3261e, #ff9a92); }
button.solid { color: #fff; background: #c62f2f; border-color: #c62f2f; }
button:is(.primary, .solid):hover { filter: brightness(.92); }
button:disabled { opacity: .55; cursor: not-allowed; }
[aria-busy=true] button { cursor: progress; }
::placeholder { color: var(--muted); }
select { height: 32px; max-width: 100%; }
[type=checkbox], [type=radio] { flex: none; width: 16px; height: 16px; margin: 0; accent-color: var(--solid); }
button.switch { display: block; width: 40px; height: 24px; padding: 3px; border: 0; border-radius: 99px; background: light-dark(#8d94a5, #5a6275); }
button.switch[aria-checked=true] { background: var(--solid); }
.switch::before { content: ''; display: block; width: 18px; height: 18px; border-radius: 50%; background: #fff; transition: translate .12s; }
.switch[aria-checked=true]::before { translate: 16px; }
form[method] { display: grid; align-content: start; gap: 14px; }
form[method] > button { justify-self: start; }
.fields { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 250px), 1fr)); gap: 12px 16px; }
.field { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 4px; }
.field label { font-weight: 500; }
.choices { display: grid; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)); gap: 12px; padding: 0; border: 0; }
.choices label { display: flex; gap: 10px; padding: 12px; border: 1px solid var(--line); border-radius: 9px; }
.choices label:has(:checked) { border-color: var(--solid); box-shadow: 0 0 0 1px var(--solid); }
.choices input { margin-top: 2px; }
.problem { color: light-dark(#b3261e, #ff9a92); white-space: pre-line; }
.problem:empty { position: absolute; }
[data-selected] { font-weight: 600; }
dialog { width: 460px; padding: 22px; color: var(--text); background: var(--card); border: 1px solid var(--line); border-radius: 12px; box-shadow: 0 20px 60px #0004; overflow-wrap: anywhere; }
dialog.wide, #result { width: 640px; }
dialog::backdrop { background: #0b0d1499; }
dialog h2 { font-size: 1.15rem; }
#result .stack { margin-bottom: 16px; }
#notice:not(:empty) { position: fixed; z-index: 2; inset: auto 16px 20px; width: fit-content; max-width: 640px; margin-inline: auto; padding: 10px 18px; color: #fff; background: #2b3040; border-radius: 9px; box-shadow: 0 8px 30px #0004; overflow-wrap: anywhere; pointer-events: none; }
#notice.failed { background: #b3261e; }

svg { display: block; }
rect { fill: var(--fill); }
rect.unknown { fill: var(--sunken); stroke: var(--edge); stroke-dasharray: 3; }
.sparkline { width: 100px; height: 24px; }
.bars { width: 100%; height: 110px; }
.meter { width: 100%; min-width: 120px; height: 10px; border-radius: 5px; background: var(--sunken); }
td:has(.meter) { width: 40%; }
.axis { width: 100%; height: 20px; font-size: .8rem; fill: var(--muted); }
.share { display: grid; grid-template-columns: 7rem minmax(0, 1fr) 3.6rem; align-items: center; gap: 12px; }
.share > :last-child { text-align: right; font-variant-numeric: tabular-nums; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 14px; font-size: .87rem; color: var(--muted); }
.legend li::before { content: ''; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; background: var(--fill); }
.lanes > div { display: grid; grid-template-columns: minmax(0, min(30%, 13rem)) minmax(0, 1fr); align-items: center; gap: 12px; }
.lanes span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.lanes [role=img] { width: 100%; height: 28px; }
.lanes line { stroke: var(--line); }
.lanes line.now { stroke: var(--solid); stroke-width: 2; }

@media (min-width: 1300px) {
  th[data-label=Task] { width: 21%; }
  th[data-label=Task] + th, th[data-label=Task] + th + th { width: 17%; }
}

@media (max-width: 640px) {
  .stats { gap: 10px; }
  table, tbody { display: block; }
  thead:not(:has(a)), th:not(:has(a)), td:empty { display: none; }
  thead, thead tr { display: flex; }
  tbody tr { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 8px 12px; padding: 12px 16px; }
  thead:not(:has(a)) + tbody tr:first-child { border-top: 0; }
  tbody tr td:nth-child(n) { width: auto; padding: 0; }
  td:first-child, td:not([data-label]), td:has(details), td:is([data-label=Details], [data-label=Message], [data-label=Payload]) { grid-column: 1 / -1; }
  td[data-label]:not(:first-child)::before { content: attr(data-label); font-size: .8rem; color: var(--muted); }
  td > div > .row.end { justify-content: flex-start; }
  .axis text:nth-child(even) { display: none; }
  .share { grid-template-columns: 5rem minmax(0, 1fr) 3.6rem; }
}
`;
