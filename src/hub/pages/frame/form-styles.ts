/** Forms, what the hub says of them, and the pages that manage the hub. */
export const FORM_STYLES = `
.notices { max-width: 80rem; margin: 0 auto; padding: .6rem 1rem 0; font-size: .925rem; }
.notices .callout { margin-bottom: 0; }
.refusal { background: var(--fail-bg); color: var(--fail); }
.receipt { background: var(--pass-bg); color: var(--pass); }
.receipt pre { margin-bottom: .4rem; background: var(--card); color: var(--text); }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

.fields { display: flex; flex-wrap: wrap; align-items: start; gap: .6rem .75rem; }
.field { display: grid; grid-template-columns: minmax(0, 1fr); gap: .15rem; max-width: 100%; font-size: .85rem; }
.field label { line-height: 1.25rem; }
.field small { width: 0; min-width: 100%; white-space: normal; }
.field .failed { color: var(--fail); font-weight: 600; }
.wide .field [aria-invalid] { border: 2px solid var(--fail); outline-color: var(--fail); }
.field:has([type=number]) { width: 8.5rem; }
.fields .grow { flex: 1 1 14rem; }
.fields > button { height: 2.15rem; margin-top: 1.4rem; }
.fields:has(.unseen) > button { margin-top: 0; }
.fields > p { flex-basis: 100%; margin: 0; }
.confirm { display: inline-block; flex: none; text-align: right; vertical-align: top; }
.confirm summary { display: inline-block; padding: .15rem .7rem; border: 1px solid var(--line); border-radius: 6px; background: var(--card); color: var(--fail); white-space: nowrap; }
.confirm.mild summary { color: var(--link); }
.confirm summary::before { content: none; }
.confirm form { margin-top: .3rem; }
.list .fields { flex-wrap: nowrap; gap: .5rem; }
.list .field:has(input) { width: 14rem; }
.list .field:has(select) { flex: none; }
.list tr:has(.fields) > * { vertical-align: middle; }
.field select { max-width: 14rem; }

.top form a { text-decoration: none; white-space: nowrap; }
.top form [aria-current=true] { color: var(--text); font-weight: 600; }
.menu summary span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.menu .more { margin-top: .3rem; padding-top: .3rem; border-top: 1px solid var(--line); color: var(--link); }
.settings { padding-block: 0; }
.settings > li { display: flex; flex-wrap: wrap; align-items: center; gap: .25rem 1rem; padding: .75rem 0; }
.settings > li + li { border-top: 1px solid var(--line); }
.settings > li > div { flex: 1 1 16rem; }
.settings p { margin: 0; }
.first-steps { counter-reset: step; }
.first-steps > li { position: relative; margin-top: .9rem; padding-left: 2.3rem; counter-increment: step; }
.first-steps > li::before { content: counter(step); position: absolute; left: 0; width: 1.6rem; border-radius: 50%;
  background: var(--well); font-weight: 600; line-height: 1.6rem; text-align: center; }
.first-steps > .done::before { content: "✓" / ""; background: var(--pass-bg); color: var(--pass); }
.wide .first-steps a { text-decoration: underline; }
.first-steps pre { color: var(--text); }

@media (max-width: 46rem) {
  .notices { padding-inline: .5rem; }
  .card.fields { align-items: end; }
  .card.fields > button { margin-top: 0; }
  .list tr:has(.fields) { align-items: center; row-gap: .3rem; }
  .first-steps pre { margin-left: -2.3rem; }
  .top { column-gap: .6rem; }
  .top nav { flex-wrap: wrap; margin-inline: -.4rem; }
  .top nav a { padding-inline: .4rem; font-size: .8rem; }
  .top:has(.menu) > b { display: none; }
  .top .menu { max-width: calc(100% - 9.5rem); }
  .list [data-label=""]::before { content: none; }
  .list .field:has(input) { width: 11rem; }
  .settings .confirm { text-align: left; }
  .card.fields > .field:not(:has(select, [type=number])) { flex-basis: 100%; }
  .list .confirm { text-align: left; }
}
`;
