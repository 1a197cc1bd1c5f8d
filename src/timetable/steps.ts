import type { Ticks } from './types.js';

/** The tick that is `steps` ticks after `tick`, or before it if that is negative. It never goes tick by tick. */
export function stepFrom(ticks: Ticks, tick: number, steps: number): number {
  if (steps === 0) return tick;
  const direction = Math.sign(steps);
  const reaches = (distance: number) =>
    (steps > 0 ? ticks.count(tick + 1, tick + distance + 1) : ticks.count(tick - distance, tick)) >= Math.abs(steps);
  let [near, far] = [0, Math.abs((steps > 0 ? ticks.after(tick) : ticks.before(tick)) - tick)];
  while (!reaches(far)) [near, far] = [far, far * 2];
  while (far - near > 1) {
    const middle = Math.floor((near + far) / 2);
    if (reaches(middle)) far = middle;
    else near = middle;
  }
  return tick + direction * far;
}

/** How many steps lead from one tick to another. */
export const stepsBetween = (ticks: Ticks, from: number, to: number): number =>
  from <= to ? ticks.count(from, to) : -ticks.count(to, from);
