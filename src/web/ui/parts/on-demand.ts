import { lazy } from 'react';

// Each brings a large library, which the first page need not wait for.
export const Graph = lazy(() => import('./graph.tsx'));
export const CostChart = lazy(() => import('./chart.tsx'));
export const RunDiffView = lazy(() => import('../runs/diff.tsx'));
export const Transcripts = lazy(() => import('../runs/transcripts.tsx'));
export const Terminal = lazy(() => import('../projects/terminal.tsx'));
