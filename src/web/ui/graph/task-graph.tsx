import { FoldVertical, UnfoldVertical } from 'lucide-react';
import { useMemo, useState } from 'react';
import { own, tasksIn, totalOf } from '../data/states.js';
import type { RunReport } from '../data/types.js';
import { Canvas } from './canvas.js';
import { foldTasks, groupsOf, type Part } from './fold.js';
import { arrange } from './layout.js';
import { FoldedNode, GroupFrame, ITEMS_SHOWN, type ShownTask, TaskNode } from './task-nodes.js';

/** A DAG with more tasks than this opens with its groups folded. */
const FEW_TASKS = 30;

interface TaskGraphProps {
  tasks: ShownTask[];
  /** With none, the bare structure. */
  run?: RunReport;
  selected?: string;
  linkTo?: (task: string) => string;
}

export default function TaskGraph({ tasks, run, selected, linkTo }: TaskGraphProps) {
  const [failed] = useState(() => run && tasksIn(run, 'failed')[0]?.[0]);
  const [allFolded, setAllFolded] = useState(tasks.length > FEW_TASKS);
  /** The groups that are the other way from the rest. */
  const [flipped, setFlipped] = useState(() => (allFolded ? groupsOf(selected ?? failed ?? '') : []));
  /** How many rows of items each unfolded mapped task has. */
  const [itemRows, setItemRows] = useState(new Map<string, number>());
  const [touched, setTouched] = useState<string>();

  const { byId, parts, drawnAs, drawing } = useMemo(() => {
    const { parts, links, drawnAs } = foldTasks(tasks, (group) => allFolded !== flipped.includes(group));
    const shapes = parts.map((part) => ({ ...part, size: sizeOf(part, itemRows.get(part.name) ?? 0) }));
    return {
      byId: new Map(tasks.map((task) => [task.id, task])),
      parts: new Map(parts.map((part) => [part.id, part])),
      drawnAs,
      drawing: arrange(shapes, links),
    };
  }, [tasks, allFolded, flipped, itemRows]);

  const flip = (group: string) => {
    setFlipped(flipped.includes(group) ? flipped.filter((other) => other !== group) : [...flipped, group]);
    setTouched(tasks.find(({ id }) => id.startsWith(`${group}.`))?.id);
  };
  const flipItems = (id: string) => {
    const total = totalOf((run && own(run.tasks, id)?.itemCounts) ?? {});
    setItemRows(new Map(itemRows).set(id, itemRows.get(id) ? 0 : Math.min(total, ITEMS_SHOWN + 1)));
    setTouched(id);
  };
  const anyFolded = [...parts.values()].some(({ kind }) => kind === 'folded');
  const flipAll = () => {
    setAllFolded(!anyFolded);
    setFlipped([]);
  };

  return (
    <Canvas
      drawing={drawing}
      focus={drawnAs.get(touched ?? selected ?? failed ?? '')}
      selected={drawnAs.get(selected ?? '')}
      tools={
        tasks.some(({ id }) => id.includes('.')) && (
          <button onClick={flipAll}>
            {anyFolded ? <UnfoldVertical /> : <FoldVertical />} {anyFolded ? 'Unfold all' : 'Fold all'}
          </button>
        )
      }
    >
      {(id) => {
        const part = parts.get(id);
        if (!part) return null;
        if (part.kind === 'group') return <GroupFrame part={part} onFold={() => flip(part.name)} />;
        if (part.kind === 'folded') return <FoldedNode part={part} run={run} onUnfold={() => flip(part.name)} />;
        return (
          <TaskNode
            task={byId.get(part.name)!}
            label={drawing.boxes.has(part.inside ?? '') ? part.name.split('.').at(-1)! : part.name}
            run={run}
            linkTo={linkTo}
            selected={selected === part.name}
            unfolded={Boolean(itemRows.get(part.name))}
            onFlip={() => flipItems(part.name)}
          />
        );
      }}
    </Canvas>
  );
}

function sizeOf({ kind }: Part, itemRows: number) {
  if (kind === 'group') return undefined;
  return { width: 172, height: 48 + (kind === 'task' && itemRows ? 22 * itemRows + 8 : 0) };
}
