// What can be seen of a simulated system from outside its cores.
import type { Answer, Request } from '../../protocol/requests.js';
import type { Plan } from '../../protocol/plan.js';
import type { Observation } from '../../protocol/observation.js';
import type { AssetEvent, Decision } from '../../protocol/report.js';
import type { RunStart } from '../../protocol/run.js';
import type { Signal } from '../../protocol/service.js';
import type { Mishap } from './conditions.js';
import type { WorkerEnd } from './workers.js';
import type { RunRecord, Settlement, Work } from '../../core/run/index.js';
import type { Patch } from '../../core/keeper/index.js';
import type { ExternalCall, Returned } from '../../protocol/external.js';

/** `chain` names one pass of a run, through every continue-as-new. */
interface OfPass {
  runId: string;
  chain: string;
}

export type SystemEvent =
  | { type: 'deployed'; plan: Plan }
  | { type: 'retired'; dagId: string }
  | { type: 'paused'; dagId: string; paused: boolean }
  /** Temporal has accepted a person's request, which is `unattended` if no worker is up. Later the keeper reads it. */
  | { type: 'requested'; dagId: string; id: string; request: Request; unattended: boolean }
  | { type: 'answered'; dagId: string; id: string; request: Request; answer: Answer }
  | { type: 'patched'; dagId: string; patch: Patch }
  | { type: 'announced'; event: AssetEvent }
  | ({ type: 'pass_started'; start: RunStart; keeps: boolean } & OfPass)
  | ({ type: 'pass_closed'; record: RunRecord; terminated: boolean } & OfPass)
  | { type: 'decided'; runId: string; task: string; decision: Decision }
  | ({ type: 'observed'; observation: Observation } & OfPass)
  /** The run asks for work, user code begins and stops, and the run takes in how it ended. */
  | ({ type: 'work_sent' | 'work_began' | 'work_stopped'; work: Work; follows?: true } & OfPass)
  | ({ type: 'work_settled'; work: Work; settlement: Settlement } & OfPass)
  | ({ type: 'call_began' | 'call_ended'; call: ExternalCall; returned?: Returned } & OfPass)
  | { type: 'signalled' | 'signal_dropped' | 'signal_unreadable'; id: string; signal: Signal }
  | { type: 'continued' | 'terminated' | 'revived' | 'cancel_requested'; id: string }
  | { type: 'workers_stopped'; downFor: number; how: WorkerEnd }
  | { type: 'workers_cut_off'; lasts: number; lag: number }
  | { type: 'mishap'; id: string; mishap: Mishap };
