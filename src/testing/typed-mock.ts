import { TempodagError } from '../base/errors.js';
import type { MappedTask, Task } from '../define/spec/handles.js';
import type { Awaitable } from '../define/spec/options.js';
import { isTask } from '../define/spec/task.js';
import type { Approval } from '../protocol/report.js';
import type { Mock, MockContext, Mocks } from './mocks.js';

/** A mapped task is mocked item by item. A wait is mocked by its answer, and a `waitFor` has no output. */
type ResultOf<Mocked> =
  Mocked extends MappedTask<infer Item>
    ? Item
    : Mocked extends Task<infer Output>
      ? [Output] extends [Approval]
        ? boolean
        : [Output] extends [undefined]
          ? boolean | undefined
          : Output
      : never;

/** A function may also give `false`, which is a sensor's "not yet". */
export type MockOf<Mocked extends Task> =
  ResultOf<Mocked> | Error | ((context: MockContext) => Awaitable<ResultOf<Mocked> | false>);

/** An entry for `mocks`, which the compiler holds to the task's output. With `item`, it is for the item of that key. */
export function mock<Mocked extends Task>(
  task: Mocked,
  value: NoInfer<MockOf<Mocked>>,
  { item }: { item?: Mocked extends MappedTask ? string | number : never } = {},
): Mocks {
  if (!isTask(task))
    throw new TempodagError('bad_input', 'mock() takes the task itself. To go by its id, write mocks: { id: value }.');
  return { [item === undefined ? task.id : `${task.id}[${item}]`]: value as Mock };
}
