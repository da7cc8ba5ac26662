/** What the pages of a run add to the dashboard's styles. */
export const RUN_STYLES = `
.side .facts > div { grid-template-columns: 4rem minmax(0, 1fr); padding: 0; font-size: .85rem; }
.side .outcome { margin-bottom: .3rem; }
.side .facts a { font-weight: 400; }
.columns { display: flex; flex-wrap: wrap; gap: .5rem; margin-top: .75rem; }
.columns a { padding: .35rem .75rem; color: inherit; }
.columns small { display: block; }
.columns [aria-current=true] { border-color: var(--link); box-shadow: inset 0 0 0 1px var(--link); }
:is(#standings, #targets) .lead { width: 40%; }
@media (min-width: 46.01rem) {
  .about .facts > div { grid-template-columns: 9rem minmax(0, 1fr); }
}
@media (max-width: 46rem) {
  .wide table tr:has([data-label]) > .marked { padding-left: 1.85rem; }
}
`;
