// The entry point of the process that `loadDags` starts.
import { TempodagError } from '../../base/errors.js';
import { checkParams } from '../compile/params.js';
import { originFile } from './containment.js';
import { importDags, withoutCode } from './import.js';
import type { LoadAnswer, LoadRequest } from './load.js';
import { findReshaped } from './stored-outputs.js';

const exit = process.exit.bind(process);

process.title = 'tempodag load';
process.on('disconnect', () => exit(1));
// A worker's process carries on after such an error too.
process.on('uncaughtException', (error) => {
  const file = originFile() ?? 'A DAG file';
  console.error(`warning: ${file}: Something that it started as it loaded has failed: ${String(error)}`);
});

async function answerTo({ path, check, outputs }: LoadRequest): Promise<LoadAnswer> {
  try {
    const imported = await importDags(path);
    const checked = check && imported.dags.find(({ plan }) => plan.id === (check.dagId ?? plan.id));
    const reshaped =
      outputs &&
      (await findReshaped(
        imported.dags.map(({ dag }) => dag),
        outputs,
      ));
    return {
      loaded: {
        ...withoutCode(imported),
        reshaped,
        paramFaults: checked && (await checkParams(checked.dag, check.params)),
      },
    };
  } catch (error) {
    return { code: error instanceof TempodagError ? error.code : 'bad_input', message: (error as Error).message };
  }
}

const answer = await answerTo(await new Promise((resolve) => process.once('message', resolve)));
for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write('', resolve));
// A file may have opened a connection or a timer, which would keep this process alive.
process.send!({ tempodag: answer }, () => exit(0));
