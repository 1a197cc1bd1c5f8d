import { useQueryString } from '../data/location.js';
import { taskPath, withQuery } from '../data/paths.js';
import { formatCount } from '../data/states.js';
import type { RunSummary, TaskReport } from '../data/types.js';
import { JsonText } from '../parts/controls.js';
import { Empty } from '../parts/status.js';

export function Output({ run, task, report }: { run: RunSummary; task: string; report: TaskReport }) {
  const rerun = useQueryString().query.pass;
  if (report.output !== undefined) return <JsonText value={report.output} />;
  if (report.outputBytes === undefined) {
    return (
      <Empty title="No output">{report.state === 'success' ? 'It returned nothing.' : 'It has not succeeded.'}</Empty>
    );
  }
  return (
    <Empty title={`The output is ${formatCount(Math.ceil(report.outputBytes / 1024))} KB, too large to show here`}>
      <a href={withQuery(`/api${taskPath(run, task)}/output`, { rerun })} target="_blank">
        Open it as JSON
      </a>
    </Empty>
  );
}
