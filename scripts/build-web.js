import { build } from 'esbuild';

/** The dashboard's browser code, with every library that it uses. */
export function buildWeb(outdir) {
  return build({
    entryPoints: ['main.tsx', 'styles.css', 'icon.svg'].map((name) => `src/web/ui/${name}`),
    outdir,
    entryNames: '[name]-[hash]',
    loader: { '.svg': 'copy' },
    format: 'esm',
    bundle: true,
    splitting: true,
    minify: true,
    logLevel: 'warning',
  });
}
