/** The style sheet of the report views. They use no `style` attributes, so a policy can allow it by hash. */
export const STYLES = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --well: #f3f4f7; --line: #d9dde4; --text: #1b2029;
  --muted: #59626f; --link: #0b57c2; --pass: #146c36; --pass-bg: #dff3e5; --fail: #b3202c; --fail-bg: #fde9ea;
  --warn: #7d5200; --warn-bg: #fdf2d5; --found: #ffdc5c; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1217; --card: #181c23; --well: #10141a; --line: #323945; --text: #e4e8ee; --muted: #9ba5b4;
    --link: #7db4ff; --pass: #63d48b; --pass-bg: #15301f; --fail: #ff9097; --fail-bg: #3a1b1f; --warn: #ecc15c;
    --warn-bg: #342a11; --found: #755700; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 72rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; }
h1 { margin: 0; font-size: 1.75rem; line-height: 1.3; }
h1 > span:last-child:not(.mark) { margin-left: .4rem; color: var(--muted); font-size: 1.15rem; font-weight: 400; }
h2 { margin: 1.75rem 0 .5rem; font-size: 1rem; }
p { margin: .3rem 0; white-space: pre-wrap; }
a { color: var(--link); }
small, .muted, dt { color: var(--muted); font-size: .85rem; font-weight: 400; }
code, pre, .json { font: .85rem/1.45 ui-monospace, Menlo, Consolas, monospace; }
pre, .json { margin: .25rem 0; padding: .4rem .6rem; max-height: 20rem; overflow: auto; border-radius: 6px; background: var(--well); white-space: pre-wrap; }
img { display: block; max-width: 100%; max-height: 32rem; margin-top: .5rem; border: 1px solid var(--line); border-radius: 6px; }
ul, ol, dl, dd { margin: 0; padding: 0; list-style: none; }
:focus-visible { outline: 2px solid var(--link); outline-offset: -2px; }

.passed { color: var(--pass); --tint: var(--pass-bg); }
.failed { color: var(--fail); --tint: var(--fail-bg); }
.unmeasured { color: var(--warn); --tint: var(--warn-bg); }
.mark { display: inline-block; flex: none; width: 1.4em; border-radius: 50%; background: var(--tint); font-weight: 700; line-height: 1.4; text-align: center; }
.flag { padding: .05rem .5rem; border-radius: 1rem; background: var(--warn-bg); color: var(--warn); font-size: .75rem; font-weight: 600; }
.callout { margin: .5rem 0; padding: .4rem .7rem; border-radius: 6px; background: var(--warn-bg); color: var(--warn); }
.card, .case { border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.card { padding: .75rem 1rem; }

.verdict { padding: 1.1rem 1.25rem; border-left: 6px solid var(--warn); }
.verdict.is-passed { border-left-color: var(--pass); }
.verdict.is-failed { border-left-color: var(--fail); }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; }
* + .figures { margin-top: .9rem; }
.figures dd { font-weight: 600; }
.facts > div { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); align-items: baseline; padding: .1rem 0; }
.command { user-select: all; }
.bar { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; }
.cases:has(.filter:checked) .is-passed:not(:target) { display: none; }

summary { display: flex; align-items: center; gap: .3rem .6rem; padding: .55rem .8rem; border-radius: 9px; cursor: pointer; list-style: none; }
summary::-webkit-details-marker { display: none; }
summary::before { content: ""; flex: none; width: .45em; height: .45em; border: solid var(--muted); border-width: 0 2px 2px 0; rotate: -45deg; }
[open] > summary::before { rotate: 45deg; }
summary:hover { background: var(--well); }
.name { flex: 1; min-width: 0; }
.file { margin-top: 1.25rem; padding-top: .5rem; border-top: 1px solid var(--line); }
.file > summary { font-size: 1.15rem; }
.case { margin-bottom: .4rem; content-visibility: auto; contain-intrinsic-size: auto 4rem; }
.case:target { border-color: var(--link); }
.case > summary small { display: block; }
.body { padding: 0 .8rem .8rem; }
.body > .facts { padding-top: .6rem; border-top: 1px solid var(--line); font-size: .85rem; }
.strip { display: flex; flex-wrap: wrap; gap: 2px; max-width: 45%; }
.strip i { width: 1.1rem; border-radius: 3px; background: var(--tint); font-size: .7rem; font-style: normal; line-height: 1.35rem; text-align: center; }
.strip .failed { background: var(--fail); color: var(--card); }

.iteration { border-top: 1px solid var(--line); }
.iteration > summary { padding: .4rem .3rem; }
.iteration .name small { margin-left: .4rem; }
.panes { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 6fr); gap: .75rem 1.5rem; padding: .4rem .3rem 1rem; }
.scores > li { margin-bottom: .6rem; }
.scores .facts > div { grid-template-columns: 4.75rem minmax(0, 1fr); padding: 0; }
.asked { display: flex; align-items: baseline; gap: .4rem; margin-bottom: .2rem; }
.scores a { font-size: .85rem; }
.expected { background: var(--pass-bg); }
.received { background: var(--fail-bg); }
mark { border-radius: 2px; background: var(--found); color: var(--text); scroll-margin: 8rem; }
.json { padding-left: 1.3rem; }
.json summary { position: relative; display: block; padding: 0; border-radius: 3px; }
.json summary:hover { background: var(--line); }
.json summary::before { position: absolute; top: .4em; left: -.85rem; }
.json details:not([open]) > summary::after { content: " …" attr(data-rest); color: var(--muted); }
.frame { color: var(--muted); white-space: pre; }
.frame mark { background: none; color: var(--text); font-weight: 700; }
.stages { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: .25rem; margin-top: .75rem; font-size: .8rem; }
.stages li { padding: .15rem .5rem; border-radius: 6px; background: var(--tint, var(--well)); }
.stages small { display: block; font-size: .7rem; }
.transcript > li { margin-bottom: .4rem; padding: .45rem .7rem; border: 1px solid var(--line); border-radius: 8px; scroll-margin: 4rem; }
.transcript b { color: var(--muted); font-size: .8rem; }
.transcript b.failed { color: var(--fail); }
.transcript b.unmeasured { color: var(--warn); }
.transcript li > code { font-weight: 700; }
.transcript > .prompt { background: var(--well); }
.transcript > .blamed { border-color: var(--fail); box-shadow: inset 3px 0 var(--fail); }
.blamed:target { outline: 2px solid var(--fail); }
.blamed > .flag { float: right; background: var(--fail-bg); color: var(--fail); }
.timeline { margin-bottom: .75rem; max-height: 15rem; overflow: auto; font-size: .8rem; }
.timeline a { display: grid; grid-template-columns: minmax(0, min(10rem, 35%)) minmax(0, 1fr) 4rem; align-items: center; gap: .6rem; padding: .1rem .4rem;
  border-radius: 4px; color: var(--muted); text-decoration: none; }
.timeline a:hover { background: var(--well); }
.timeline span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.timeline span:last-child { text-align: right; }
.timeline svg { width: 100%; height: 8px; overflow: visible; border-radius: 2px; background: var(--well); fill: currentColor; stroke: currentColor; }
.timeline .tool { color: var(--link); }
.timeline .failed { color: var(--fail); font-weight: 600; }

.notes li + li { margin-top: .4rem; }
.notes small, thead small { display: block; }
.notes li:has(> .mark) { padding-left: 1.9em; }
.notes li > .mark { float: left; margin-left: -1.9em; }
.marked { padding-left: 2.8rem; }
.marked > .mark { float: left; margin-left: -1.85rem; }
.variants .scroll { margin-bottom: .4rem; }
.variants tbody th { min-width: 7rem; }
.warns { border-left: 4px solid var(--warn); }
.scroll { max-height: 32rem; overflow: auto; padding: 0; }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .45rem 1rem; text-align: left; }
td { white-space: nowrap; }
thead th { position: sticky; top: 0; background: var(--card); vertical-align: top; }
tbody tr { border-top: 1px solid var(--line); }
tbody th { min-width: 11rem; font-weight: 400; }

h3 { margin: 1rem 0 .3rem; font-size: .95rem; }
.body .scroll { margin-bottom: .75rem; max-height: 22rem; }
.dense { font-size: .85rem; }
.dense th, .dense td { padding: .25rem .7rem; vertical-align: top; }
.prose { min-width: 12rem; white-space: normal; overflow-wrap: anywhere; }
.shares { flex: none; width: 12rem; height: .7rem; border-radius: 3px; fill: currentColor; }
.matrices { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 0 1rem; }
figure { margin: .3rem 0 0; max-width: 100%; }
figcaption { margin-bottom: .2rem; color: var(--muted); font-size: .85rem; }
.matrices .scroll { max-height: none; }
.matrix { width: auto; font-size: .8rem; }
.matrix th { min-width: 0; padding: 0 .6rem; font-weight: 400; white-space: nowrap; }
.matrix tbody th { text-align: right; }
.matrix thead th, .matrix thead td { position: static; padding: .5rem .2rem; text-align: center; vertical-align: bottom; }
.matrix thead span { display: inline-block; writing-mode: vertical-rl; rotate: 180deg; }
.matrix tbody td { min-width: 1.6rem; height: 1.6rem; padding: 0 .2rem; border-left: 1px solid var(--line); font-weight: 600; text-align: center; }
.matrix .passed { --heat: var(--pass); }
.matrix .failed { --heat: var(--fail); }
.heat1 { background: var(--tint); }
.matrix .heat2 { background: color-mix(in srgb, var(--heat) 35%, var(--card)); color: var(--text); }
.matrix .heat3 { background: var(--heat); color: var(--card); }
.whole { flex: 1 1 16rem; max-width: 30rem; margin-bottom: .75rem; }
.whole svg { display: block; padding: .3rem; border: 1px solid var(--line); border-radius: 10px; fill: currentColor; }
.band { fill: var(--line); }

@media (max-width: 46rem) {
  main { padding: .75rem .5rem 2rem; }
  h1 > span:last-child:not(.mark) { display: block; margin: .2rem 0 0; }
  .panes, .facts > div { grid-template-columns: minmax(0, 1fr); }
  th, td { padding-inline: .5rem; }
  .case > summary { flex-wrap: wrap; }
  .strip { flex-basis: 100%; max-width: none; padding-left: 3rem; }
  .iteration > summary > small { display: none; }
  .iteration .name small { display: block; margin: 0; }
}
`;
