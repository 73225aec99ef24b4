import dagre from '@dagrejs/dagre';
import {
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from '@xyflow/react';
import { type ReactNode, useEffect, useMemo } from 'react';
import { Link } from 'wouter';
import { useMedia } from '../theme.ts';
import { toneOf, wordsFor } from './badge.tsx';

export type GraphNode = { id: string; title: string; state: string; text?: string; href?: string };
export interface GraphEdge {
  from: string;
  to: string;
  label?: string;
}

const SIZE = { width: 156, height: 68 };
const FIT = { padding: 0.06, maxZoom: 1 };

function Box({
  data: { title, state, text, href },
  sourcePosition,
  targetPosition,
}: NodeProps<Node<GraphNode>>): ReactNode {
  const content = (
    <>
      <strong>{title}</strong>
      <span className="state">{wordsFor(state)}</span>
      <small>{text}</small>
    </>
  );
  const props = { className: `box nopan ${toneOf(state)}`, title: text };
  return (
    <>
      <Handle type="target" position={targetPosition!} isConnectable={false} />
      {href ? (
        <Link href={href} {...props}>
          {content}
        </Link>
      ) : (
        <div {...props}>{content}</div>
      )}
      <Handle type="source" position={sourcePosition!} isConnectable={false} />
    </>
  );
}

const NODE_TYPES = { box: Box };

function layOut(
  boxes: GraphNode[],
  links: GraphEdge[],
  downwards: boolean,
): { nodes: Node<GraphNode>[]; edges: Edge[]; height: number } {
  const graph = new dagre.graphlib.Graph();
  const ranksep = links.some(({ label }) => label) ? 90 : 36;
  graph.setGraph({ rankdir: downwards ? 'TB' : 'LR', nodesep: 14, ranksep });
  // The layout keeps its nodes in a plain object, where a name such as `constructor` is taken.
  for (const { id } of boxes) graph.setNode(`node ${id}`, { ...SIZE });
  // A node stays beside what it follows, and not beside what waits for it and for others.
  for (const { from, to } of links) {
    const weight = links.filter((link) => link.to === to).length > 1 ? 1 : 10;
    graph.setEdge(`node ${from}`, `node ${to}`, { weight });
  }
  dagre.layout(graph);
  const nodes = boxes.map((data) => {
    const { x, y } = graph.node(`node ${data.id}`) as { x: number; y: number };
    return {
      ...{ id: data.id, type: 'box', data, ...SIZE, measured: SIZE },
      position: { x: x - SIZE.width / 2, y: y - SIZE.height / 2 },
      sourcePosition: downwards ? Position.Bottom : Position.Right,
      targetPosition: downwards ? Position.Top : Position.Left,
    };
  });
  const busy = new Set(boxes.filter(({ state }) => toneOf(state) === 'busy').map(({ id }) => id));
  const edges = links.map(({ from, to, label }) => ({
    ...{ id: `${from} ${to}`, source: from, target: to, label, animated: busy.has(to) },
    markerEnd: { type: MarkerType.ArrowClosed },
  }));
  const { width = 1, height = 0 } = graph.graph() as { width?: number; height?: number };
  return { nodes, edges, height: height * (downwards ? Math.min(1, (innerWidth - 50) / width) : 1) };
}

function KeepInSight({ shape }: { shape: string }): ReactNode {
  const { fitView } = useReactFlow();
  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  useEffect(() => void fitView(FIT), [fitView, shape, size]);
  return null;
}

export default function Graph({
  label,
  nodes,
  edges,
}: {
  label: string;
  nodes: GraphNode[];
  edges: GraphEdge[];
}): ReactNode {
  const downwards = useMedia('(max-width: 760px)');
  const layout = useMemo(() => layOut(nodes, edges, downwards), [nodes, edges, downwards]);
  return (
    <div
      className="graph"
      role="group"
      aria-label={label}
      style={{ height: Math.min(620, Math.max(170, layout.height + 70)) }}
    >
      <ReactFlow
        nodes={layout.nodes}
        edges={layout.edges}
        nodeTypes={NODE_TYPES}
        minZoom={0.15}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        zoomOnScroll={false}
        preventScrolling={false}
        panOnDrag={!downwards}
      >
        <KeepInSight shape={nodes.map(({ id }) => id).join()} />
        <Controls showInteractive={false} fitViewOptions={FIT} orientation="horizontal" />
      </ReactFlow>
    </div>
  );
}
