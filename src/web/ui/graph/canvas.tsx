import {
  Background,
  Controls,
  type Node,
  type NodeProps,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  ViewportPortal,
} from '@xyflow/react';
import '@xyflow/react/style.css';
import {
  createContext,
  type FocusEvent,
  memo,
  type ReactNode,
  use,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
} from 'react';
import type { Box, Drawing } from './layout.js';

interface CanvasProps {
  drawing: Drawing;
  /** What to keep in sight when the whole does not fit. */
  focus?: string;
  /** The shape whose edges stand out. */
  selected?: string;
  tools?: ReactNode;
  children: (id: string) => ReactNode;
}

/** Below this zoom, names cannot be read. */
const READABLE = 0.7;
const CLOSE_UP = 0.9;
const MARGIN = 28;
const MANY_NODES = 200;

// States arrive through a context, so that a poll repaints nodes without React Flow measuring them again.
const Content = createContext<CanvasProps['children']>(() => null);
const nodeTypes = { shape: ({ id }: NodeProps) => use(Content)(id) };

export const Canvas = (props: CanvasProps) => (
  <ReactFlowProvider>
    <Content value={props.children}>
      <Flow {...props} />
    </Content>
  </ReactFlowProvider>
);

function Flow({ drawing, focus, selected, tools }: CanvasProps) {
  const frame = useRef<HTMLDivElement>(null);
  const flow = useReactFlow();
  const nodes = useMemo(
    () =>
      Array.from(drawing.boxes, ([id, { x, y, ...size }]): Node => {
        return { id, type: 'shape', position: { x, y }, ...size, measured: size, handles: [], data: {} };
      }),
    [drawing],
  );

  const fit = useEffectEvent(() => {
    if (frame.current) void flow.setViewport(viewOf(drawing, focus, frame.current.getBoundingClientRect()));
  });
  useEffect(() => {
    const observer = new ResizeObserver(() => fit());
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [drawing, flow.viewportInitialized]);

  const follow = ({ target }: FocusEvent<HTMLElement>) => {
    const box = drawing.boxes.get(target.closest<HTMLElement>('.react-flow__node')?.dataset.id ?? '');
    if (!box || !target.matches(':focus-visible')) return;
    void flow.setCenter(box.x + box.width / 2, box.y + box.height / 2, { zoom: flow.getZoom() });
  };

  return (
    <div className="card canvas" ref={frame} onFocus={follow}>
      <ReactFlow
        nodes={nodes}
        nodeTypes={nodeTypes}
        minZoom={0.15}
        maxZoom={1.5}
        nodesDraggable={false}
        nodesFocusable={false}
        elementsSelectable={false}
        zoomOnDoubleClick={false}
        panOnScroll
        onlyRenderVisibleElements={nodes.length > MANY_NODES}
      >
        <Background gap={20} />
        <Controls showInteractive={false} />
        <ViewportPortal>
          <Edges drawing={drawing} selected={selected} />
        </ViewportPortal>
      </ReactFlow>
      <div className="canvas-tools">{tools}</div>
    </div>
  );
}

/** All of the drawing if that can be read, and otherwise the part around `focus`. */
function viewOf({ boxes }: Drawing, focus: string | undefined, screen: DOMRect) {
  const all = [...boxes.values()];
  const width = all.reduce((most, box) => Math.max(most, box.x + box.width), 1);
  const height = all.reduce((most, box) => Math.max(most, box.y + box.height), 1);
  const fitting = Math.min((screen.width - 2 * MARGIN) / width, (screen.height - 2 * MARGIN) / height);
  const zoom = fitting < READABLE ? CLOSE_UP : Math.min(1, fitting);

  const target: Box | undefined = boxes.get(focus ?? '') ?? all[0];
  const shift = (room: number, extent: number, middle = 0) =>
    extent * zoom <= room - MARGIN
      ? (room - extent * zoom) / 2
      : Math.min(MARGIN, Math.max(room - MARGIN - extent * zoom, room / 2 - middle * zoom));
  return {
    zoom,
    x: shift(screen.width, width, target && target.x + target.width / 2),
    y: shift(screen.height, height, target && target.y + target.height / 2),
  };
}

/** Edges never take input, so a few paths draw them all, however many there are. */
const Edges = memo(function Edges({ drawing: { boxes, links }, selected }: Pick<CanvasProps, 'drawing' | 'selected'>) {
  const trace = (some: typeof links) =>
    some.map(({ source, target, via }) => curve(boxes.get(source)!, via, boxes.get(target)!)).join('');
  return (
    <svg className="edges" aria-hidden>
      <path d={trace(links.filter((link) => !link.dashed))} />
      <path d={trace(links.filter((link) => link.dashed))} className="dashed" />
      <path d={trace(links.filter((link) => link.source === selected || link.target === selected))} className="near" />
    </svg>
  );
});

function curve(from: Box, via: Drawing['links'][number]['via'], to: Box): string {
  const start = { x: from.x + from.width, y: from.y + from.height / 2 };
  const end = { x: to.x - 2, y: to.y + to.height / 2 };
  const points = [start, ...via, { ...end, x: end.x - 6 }];
  const bends = points.slice(1).map(({ x, y }, index) => {
    const before = points[index]!;
    const middle = (before.x + x) / 2;
    return `C${middle} ${before.y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${start.x} ${start.y}${bends.join('')}H${end.x}m-5 -4l5 4l-5 4`;
}
