/** What the pages of a run add to the dashboard's styles. */
export const RUN_STYLES = `
.side .facts > div { grid-template-columns: 4rem minmax(0, 1fr); padding: 0; font-size: .85rem; }
`;
