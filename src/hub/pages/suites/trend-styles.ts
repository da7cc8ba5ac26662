/** The styles of the lists of suites and runs, and of their charts. */
export const TREND_STYLES = `
.series { fill: none; stroke: #0b57c2; stroke-width: 1.75; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.series-1 { stroke: #b85c00; stroke-dasharray: 7 4; }
.series-2 { stroke: #8d3fc4; stroke-dasharray: 2 3; }
.series-3 { stroke: #00808a; stroke-dasharray: 10 3 2 3; }
.series-4 { stroke: #59626f; stroke-dasharray: 16 5; }
.series-5 { stroke: #c2338b; stroke-dasharray: 2 2 2 8; }
@media (prefers-color-scheme: dark) {
  .series-0 { stroke: #7db4ff; } .series-1 { stroke: #ffb062; } .series-2 { stroke: #d0a2ff; }
  .series-3 { stroke: #55d3dc; } .series-4 { stroke: #c3cad4; } .series-5 { stroke: #ff9ad5; }
}
.series.dots { stroke-width: 3.5; stroke-linecap: round; stroke-dasharray: none; }
.plot .dots.lone { stroke-width: 8; }
.sample { width: 28px; height: 10px; margin-right: .3rem; }

.controls { display: flex; flex-wrap: wrap; align-items: start; gap: .5rem .75rem; margin: .8rem 0; font-size: .85rem; }
.choices { display: flex; flex-wrap: wrap; gap: .25rem; }
.branch-menu { flex: 1 1 14rem; }
.branch-menu .menu { width: fit-content; max-width: 100%; }
.branch-menu summary { background: var(--card); }
.branch-menu ul { width: max-content; min-width: 100%; max-width: min(40rem, 90vw); }
.choices a { padding: .15rem .7rem; border: 1px solid var(--line); border-radius: .9rem; color: var(--muted); }
.choices [aria-current=true] { border-color: var(--link); background: var(--card); color: var(--text); font-weight: 600; }

.chart { margin: 0; }
.chart.main { margin-bottom: .75rem; }
.chart figcaption { font-weight: 600; }
:is(.chart, .sparkline) svg { overflow: visible; }
.chart :is(.plot, .lane) { display: block; width: calc(100% - var(--gutter) - .4rem); margin-left: var(--gutter); }
.chart { --gutter: 3.6rem; }
.chart.main { --gutter: 2.6rem; }
.chart .plot { height: 7rem; margin-block: 1.1rem 1.7rem; }
.chart.main .plot { height: 11rem; }
:is(.chart, .sparkline) line { stroke: var(--line); }
.tick line { opacity: .5; }
:is(.level, .tick) text { fill: var(--muted); font-size: 11px; text-anchor: middle; }
.level text, .tick .last { text-anchor: end; }
.chart:not(.main) .minor text { display: none; }
.chart .drop-flag line { stroke: var(--fail); stroke-dasharray: 2 3; }
.drop-flag text { fill: var(--fail); font-size: 11px; text-anchor: middle; }
.verdicts { line-height: 1.3; }
.verdicts .sample { margin-right: calc(var(--gutter) - 28px - .6rem); }
.chart .lane { height: 1.2rem; margin-bottom: .55rem; }
.shape { fill: currentColor; stroke: var(--card); stroke-width: 1; }
.shape.limited { fill: var(--card); stroke: var(--muted); stroke-width: 1.25; }
text.shape { font-size: 14px; font-weight: 700; text-anchor: middle; stroke-width: 3; paint-order: stroke; }
.sparkline { display: inline-flex; align-items: center; vertical-align: middle; gap: .7rem; white-space: nowrap; }
.sparkline > svg { flex: none; width: 5rem; height: 18px; }
.sparkline .series { stroke-width: 1.25; }
.sparkline .dots { stroke-width: 2; }

.drop { margin-bottom: .6rem; padding: .7rem 1rem; }
.drop.is-over { border-left-color: var(--muted); }
.drop h3 { margin: 0 1rem 0 0; font-size: 1rem; }
.drop .findings { margin: .3rem 0 .5rem; }
.drop .facts { padding-top: .45rem; border-top: 1px solid var(--line); }
.drop dd > .card { margin: 0; padding: 0; border: 0; }
.drop dd > p.card { color: inherit; font-size: inherit; }
.drop .range { display: inline-block; padding: 0 .4rem; border-radius: 4px; background: var(--well); color: var(--muted); }
.when { display: inline-block; }
.flag.over { background: var(--pass-bg); color: var(--pass); }
.flag.edit { background: var(--well); color: var(--muted); }
#branches .branch { width: 30%; }
#runs .branch { width: 19%; }
.list .branch { min-width: 10rem; max-width: 18rem; white-space: normal; overflow-wrap: anywhere; }
.list .line-name { width: 27%; min-width: 10rem; white-space: normal; }
.list .continued + tr { border-top: 0; }
.list .continued + tr > * { padding-top: 0; }
.list [rowspan] { vertical-align: top; }
.list .suite-row .lead { width: 22%; }
.list .suite-row .line-name { width: 24%; }
.model-verdicts { display: flex; flex-wrap: wrap; gap: .1rem 1rem; }
#trends summary + .card { margin-top: .3rem; }

@media (max-width: 46rem) {
  .minor text { display: none; }
  .chart { padding-inline: .6rem; }
  .drop .facts > div { display: block; }
  .drop .findings small { display: block; margin-bottom: .2rem; }
  .wide .list tr.continued:has([data-label]) { padding-bottom: 0; border-bottom: 0; }
  .wide .list td:empty, .wide .suite-row .wide-only { display: none; }
  :is(#branches, #runs) .branch, .list .branch { width: auto; max-width: none; }
  .suite-row .line-name { margin-top: .2rem; }
  .list .line-name { flex-basis: 100%; }
  .list .line-name::before { content: none; }
}
`;
