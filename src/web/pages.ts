import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getMimeType } from 'hono/utils/mime';
import type { App } from './api/route.ts';

/** The page and its bundle. They hold no data, so they need no login. */
export function addPages(app: App, folder: string): void {
  // Read now, so that an upgrade does not mix two builds in a page that is open.
  const assets = new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
  const named = (pattern: RegExp): string =>
    `/assets/${[...assets.keys()].find((name) => pattern.test(name))}`;

  app.get('/assets/:name', (context) => {
    const name = context.req.param('name');
    const bytes = assets.get(name);
    if (!bytes) return context.notFound();
    // Each name has its content's hash in it.
    return context.body(bytes, 200, {
      'content-type': getMimeType(name)!,
      'cache-control': 'max-age=31536000, immutable',
    });
  });
  app.get('*', (context) =>
    context.html(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Daedalus</title>
<link rel="icon" href="${named(/^icon-.*\.svg$/)}">
<link rel="stylesheet" href="${named(/^styles-.*\.css$/)}" nonce="${context.get('secureHeadersNonce')}">
<script type="module" src="${named(/^main-.*\.js$/)}"></script>
<div id="root"></div>
<noscript>The dashboard needs JavaScript.</noscript>
</html>`),
  );
}
