import { compileDag } from '../compile/compile.js';
import type { Plan } from '../../protocol/plan.js';
import { importDags, type Imported, type ImportedDag } from './import.js';

export interface LoadedDag extends ImportedDag {
  plan: Plan;
}

export interface Loaded extends Imported {
  /** Only those without faults. */
  dags: LoadedDag[];
}

/** Imports and compiles the DAGs in a file or folder. Faults between DAGs are left to `checkSystem`. */
export async function loadDags(path: string): Promise<Loaded> {
  const imported = await importDags(path);
  const dags: LoadedDag[] = [];
  let { faults } = imported;
  for (const { file, dag } of imported.dags) {
    const compiled = await compileDag(dag, file);
    if (compiled.plan) dags.push({ file, dag, plan: compiled.plan });
    else faults = faults.concat(compiled.faults);
  }
  return { ...imported, dags, faults };
}
