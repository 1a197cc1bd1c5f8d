import { type Counts, describeCounts, formatCount, type State, stateName, statesIn } from '../data/states.js';

/** Each state has a shape of its own, so colour is never the only sign. */
export const Glyph = ({ state }: { state: State }) => (
  <span className="glyph" data-state={state} role="img" aria-label={stateName(state)} />
);

export const Badge = ({ state }: { state: State }) => (
  <span className="badge" data-state={state}>
    {stateName(state)}
  </span>
);

export const Legend = ({ states }: { states: State[] }) => (
  <ul className="legend" aria-label="Legend">
    {states.map((state) => (
      <li key={state}>
        <span className="glyph" data-state={state} /> {stateName(state)}
      </li>
    ))}
  </ul>
);

export const CountsBar = ({ counts }: { counts: Counts }) => (
  <span className="counts-bar" role="img" aria-label={describeCounts(counts)} title={describeCounts(counts)}>
    {statesIn(counts)
      .reverse()
      .map((state) => (
        <span key={state} data-state={state} style={{ flexGrow: counts[state] }} />
      ))}
  </span>
);

export const CountsList = ({ counts, most }: { counts: Counts; most?: number }) => (
  <span className="counts" title={describeCounts(counts)}>
    {statesIn(counts)
      .slice(0, most)
      .map((state) => (
        <span key={state}>
          <Glyph state={state} />
          {formatCount(counts[state]!)}
        </span>
      ))}
  </span>
);
