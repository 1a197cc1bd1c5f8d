import {
  elapsed,
  formatDate,
  formatMoment,
  formatRelative,
  formatSpan,
  useNow,
  useZone,
  type Zone,
  zoneName,
} from '../data/time.js';

interface TimeProps {
  time: string;
  /** The DAG's. */
  zone: Zone;
}

export function LogicalDate({ time, zone }: TimeProps) {
  const shown = useZone(zone);
  return (
    <time dateTime={time} title={`${zoneName(shown)} · ${time}`}>
      {formatDate(time, shown)}
    </time>
  );
}

export function Moment({ time, zone }: TimeProps) {
  const shown = useZone(zone);
  return (
    <time dateTime={time} title={`${zoneName(shown)} · ${time}`}>
      {formatMoment(time, shown)}
    </time>
  );
}

export function Relative({ time, zone }: TimeProps) {
  const shown = useZone(zone);
  return (
    <time dateTime={time} title={`${formatMoment(time, shown)} ${zoneName(shown)}`}>
      {formatRelative(time, useNow(20_000))}
    </time>
  );
}

/** It counts up while there is no end. */
export function Elapsed({ of }: { of: { startedAt?: string; endedAt?: string } }) {
  const ms = elapsed(of, useNow(of.startedAt !== undefined && !of.endedAt && 1000));
  return ms === undefined ? null : <span className="number">{formatSpan(ms)}</span>;
}

export const DateSpan = ({ from, to = from, zone }: { from: string; to?: string; zone: Zone }) => (
  <>
    <LogicalDate time={from} zone={zone} />
    {to !== from && (
      <>
        {' '}
        to <LogicalDate time={to} zone={zone} />
      </>
    )}
  </>
);
