/** What the dashboard adds to the styles of the report views. */
export const DASHBOARD_STYLES = `
.skip { position: absolute; top: -4rem; left: .5rem; z-index: 3; padding: .5rem 1rem; background: var(--card); }
.skip:focus { top: .4rem; }
.top { display: flex; flex-wrap: wrap; align-items: center; gap: 0 1rem; padding: 0 max(1rem, 50% - 39rem);
  border-bottom: 1px solid var(--line); background: var(--card); font-size: .9rem; }
.top nav { display: flex; flex: 1; min-height: 3rem; }
.top nav a, .tabs a { display: flex; align-items: center; gap: .35rem; padding: .5rem .75rem; border-bottom: 2px solid transparent;
  color: var(--muted); text-decoration: none; white-space: nowrap; }
.top nav a:hover, .tabs a:hover { color: var(--text); }
.top nav [aria-current=true], .tabs [aria-current=true] { border-color: var(--link); color: var(--text); font-weight: 600; }
.top form { display: flex; align-items: baseline; gap: .75rem; }
.menu { position: relative; max-width: 14rem; }
.menu summary { flex-direction: row-reverse; padding: .2rem .7rem; border: 1px solid var(--line); border-radius: 6px; }
.menu summary::before { rotate: 45deg; translate: 0 -2px; }
.menu ul { position: absolute; z-index: 2; width: 14rem; max-height: 70vh; overflow: auto; margin-top: .3rem; padding: .3rem; box-shadow: 0 4px 16px #0003; }
.menu a { display: flex; justify-content: space-between; gap: 1rem; padding: .35rem .5rem; border-radius: 6px; color: inherit; text-decoration: none; }
.menu a:hover, .menu [aria-current=true] { background: var(--well); }
.menu small { flex: none; }

main.wide { max-width: 80rem; padding-top: 1.1rem; font-size: .925rem; }
.wide h1 { font-size: 1.4rem; }
.wide h2 { margin-top: 1.5rem; }
.wide > :is(.card, .halves) { margin-top: .8rem; }
.wide a:not(:hover) { text-decoration: none; }
.wide .scores a, .wide p a { text-decoration: underline; }
.wide .scroll { max-height: none; }
.wide thead th { position: static; color: var(--muted); font-size: .8rem; font-weight: 500; white-space: nowrap; }
.wide td { font-variant-numeric: tabular-nums; }
.crumbs { margin-bottom: .6rem; color: var(--muted); font-size: .85rem; }
.crumbs a::after { content: "/"; display: inline-block; margin: 0 .5rem; color: var(--muted); }
.heading { flex-wrap: nowrap; align-items: start; gap: .5rem 1.5rem; }
.waiting { color: var(--link); --tint: color-mix(in srgb, var(--link) 15%, var(--card)); }
.verdict.is-waiting { border-left-color: var(--link); }
#stale { margin: 0; border-radius: 0; text-align: center; }
.empty { padding: 1.25rem; }
.empty pre { margin-top: .6rem; padding: .7rem .9rem; line-height: 1.8; }
.pager { display: flex; gap: 1.5rem; margin-top: .75rem; }
.halves { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: .75rem; }

.list :is(th, td) { padding: .45rem .75rem; }
.list tbody tr:hover { background: var(--well); }
.list tbody th { min-width: 7rem; }
.list .num { text-align: right; }
.list .tight { white-space: nowrap; }
.list .tally { min-width: 20rem; white-space: normal; }
.list .lead { width: 60%; min-width: 13rem; overflow-wrap: anywhere; }
.lead > a, .lead > b, .tight > a { font-weight: 600; }
.lead small { display: block; }
.list .marked { padding-left: 2.7rem; }
.list .strip { flex-wrap: nowrap; max-width: none; padding: 0; }
.strip small { margin-left: .2rem; }
.strip .waiting { color: var(--muted); --tint: var(--well); }
.ended, .ended b { color: var(--muted); }
.rate { display: flex; align-items: center; gap: .5rem; }
.rate svg { flex: none; width: 3.5rem; height: 6px; border-radius: 3px; background: var(--fail); fill: var(--pass); }
.rate span { min-width: 2.7rem; text-align: right; }

.legend { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin-top: .4rem; color: var(--muted); font-size: .8rem; }
.legend i { font-style: normal; font-weight: 700; }

.progress { display: flex; align-items: center; gap: 1rem; white-space: nowrap; }
progress { flex: 1; min-width: 0; accent-color: var(--link); }
.waiver { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: .3rem 1rem; margin: .9rem 0 0; }
.waiver p { flex: 1 1 20rem; }
.drawer { margin-top: .6rem; }
.drawer > summary { width: fit-content; margin-left: -.3rem; padding: .25rem .4rem; color: var(--link); }
.wide .panel { margin-top: .75rem; padding: 0 1rem; }
.wide p.panel { padding: 1rem; }
.panel h2 { margin: .8rem 0 .3rem; }
.panel > p { margin-bottom: 1rem; }
.panel .panes { padding-inline: 0; }
.panel .transcript > li { scroll-margin-top: 55vh; }
.panel .transcript > :target:not(.blamed) { border-color: var(--link); }
.tabs { display: flex; flex-wrap: wrap; margin: 0 -1rem; padding: .15rem .4rem 0; border-bottom: 1px solid var(--line); }
.about { font-size: .85rem; }
.side { padding: .6rem 1rem; }
.side a { font-weight: 600; }
.sides .panes { display: flex; flex-direction: column-reverse; }

.wide :is(input, select) { height: 2.15rem; max-width: 100%; padding: 0 .6rem; border: 1px solid var(--muted); border-radius: 6px;
  background: var(--card); color: inherit; font: inherit; }
.wide :is(button, .button) { padding: .32rem .9rem; }
.inline { display: flex; max-width: 100%; gap: .5rem; }
.inline [type=number] { width: 6rem; }
.list .shares { display: block; width: 8rem; }
#rows { padding-block: .75rem 1rem; }
#rows .matrices { margin-bottom: .75rem; }
#rows h2 { margin: 0; }
.inline select { min-width: 0; max-width: 19rem; text-overflow: ellipsis; }
button.plain { padding: 0; border: 0; background: none; color: var(--link); font-weight: 400; }
button.danger { border-color: var(--fail); background: var(--fail); }

@media (min-width: 60.01rem) {
  .wide > .panel .panes > :first-child { position: sticky; top: .75rem; align-self: start; }
}
@media (max-width: 60rem) {
  .halves { grid-template-columns: minmax(0, 1fr); }
}
@media (max-width: 46rem) {
  .top { padding: .5rem .75rem 0; }
  .top nav { order: 1; flex-basis: 100%; min-height: 0; margin-left: -.75rem; }
  .top form { margin-left: auto; }
  .top form small { display: none; }
  .heading { flex-wrap: wrap; }
  .wide table:not(.list) :is(th, td) { min-width: 4.5rem; font-size: .8rem; white-space: normal; }
  table:has([data-label]) thead, .wide td[data-label]:empty { display: none; }
  tr:has([data-label]) { display: flex; flex-wrap: wrap; align-items: baseline; gap: .1rem 1rem; padding: .5rem .75rem; }
  tr:has([data-label]):not(:last-child) { border-bottom: 1px solid var(--line); }
  .wide table tr:has([data-label]) > * { min-width: 0; padding-block: 0; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere; }
  .wide table tr:has([data-label]) > :not(.marked) { padding-inline: 0; }
  tr:has([data-label]) > th { flex-basis: 100%; font-weight: 600; }
  [data-label]::before { content: attr(data-label) " "; color: var(--muted); font-size: .8rem; }
  .list time::after { content: " UTC"; }
  [data-label] .rate { display: inline-flex; }
  [data-label] .rate span { min-width: 0; }
  .wide .verdict { padding: .8rem; }
  .list .lead { min-width: 9rem; }
  .list .rate svg { display: none; }
  .wide .verdict .heading { margin-bottom: .3rem; }
  table:has(.case-row) thead, .case-row > .num { display: none; }
  .case-row, .case-row > * { display: block; }
  .list .case-row .lead { width: auto; padding-bottom: 0; }
  .list .case-row { padding-bottom: .5rem; }
  .list .case-row td { padding: .15rem .75rem 0 2.7rem; white-space: normal; }
  .list .strip { flex-wrap: wrap; }
}
`;
