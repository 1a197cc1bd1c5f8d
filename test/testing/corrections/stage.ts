import { dag, task } from '../../../src/index.js';
import { simulateSystem } from '../../../src/testing/index.js';

export const day = (number: number) => `2024-10-${String(number).padStart(2, '0')}`;

/** Tasks that record each attempt as `dag.task date reason`, with the date in UTC and as short as it can be. */
export function stage() {
  const [ran, alerts] = [[], []];
  const step = (id, options = {}, more = () => undefined) =>
    task({
      id,
      ...options,
      run(context) {
        const date = context.logicalDate.toUTC().toFormat('MM-dd HH').replace(/ 00$/, '');
        ran.push(`${context.dagId}.${id} ${date} ${context.reason}`);
        return more(context);
      },
    });
  const scheduled =
    (schedule) =>
    (id, tasks, options = {}) =>
      dag({ id, schedule, start: day(1), tasks: [tasks].flat(), onWarning() {}, ...options });
  return {
    step,
    alerts,
    hourly: scheduled('@hourly'),
    daily: scheduled('@daily'),
    /** What has run since it was last asked. */
    since: () => ran.splice(0),
    async simulate(dags, to: string, options = {}) {
      const system = await simulateSystem(dags, {
        from: day(1),
        to,
        onAlert: (alert) => alerts.push(alert),
        ...options,
      });
      return Object.assign(system, {
        first: ran.splice(0),
        flags: () =>
          system.stale().map(({ dagId, logicalDate, flagged }) => `${dagId} ${logicalDate.slice(5, 10)} ${flagged}`),
      });
    },
  };
}
