import { expect, vi } from 'vitest';
import { stage } from '../client/stage.js';

export const DATE = '2024-01-01';
export const UNTIL = { timeout: 90_000, interval: 200 };

const plain = "step('extract', {}, () => 3)";
const loads = (id: string, name: string, read = '') =>
  `step('${id}', { inputs: { ${name}: extract }, after: [check] }, ({ inputs }) => inputs.${name}${read} * 2)`;
const shaped = (field: string) => ({
  extract: `step('extract', { output: z.object({ ${field}: z.number() }) }, () => ({ ${field}: 3 }))`,
  last: loads('load', 'rows', `.${field}`),
});
const first = { extract: plain, last: loads('load', 'rows') };
const converts = { ...first, extract: "step('extract', { output: z.string().transform(Number) }, () => '3')" };

/** Each DAG before and after its release. Both give 6. */
export const SCENARIOS = {
  renamed_input: { old: first, new: { ...first, last: loads('load', 'count') } },
  renamed_task: { old: first, new: { ...first, last: loads('store', 'rows') } },
  removed_task: { old: first, new: { ...first, last: 'check' } },
  reshaped: { old: shaped('rows'), new: shaped('count') },
  converted: { old: converts, new: { ...converts, last: converts.last.replace('* 2', '+ 3') } },
};

export const sourceOf = (ids: string[], which: 'old' | 'new'): string =>
  ids
    .map(
      (id) => `export const ${id} = (() => {
        const extract = ${SCENARIOS[id][which].extract};
        const check = t.approval({ id: 'check', after: [extract] });
        const onFailure = ({ text }) => record({ dag: '${id}', task: 'alert', text });
        return dag({ id: '${id}', ...january, onFailure, tasks: [${SCENARIOS[id][which].last}] });
      })();`,
    )
    .join('\n');

export async function releaseStage(...args: Parameters<typeof stage>) {
  const staged = await stage(...args);
  /** Starts a run, and resolves once it waits at its approval. */
  async function begin(id: string): Promise<void> {
    await staged.client.trigger(id, { date: DATE });
    // Not `expect.poll`, which a hook cannot use.
    await vi.waitFor(async () => expect((await staged.client.why(id, DATE)).cause).toBe('approval'), UNTIL);
  }
  return { ...staged, begin };
}
