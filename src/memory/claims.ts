import picomatch from 'picomatch';

/** `./src/billing/` and `src\billing` are `src/billing`. The root is the empty text. */
function bare(claim: string): string {
  return claim
    .trim()
    .replaceAll('\\', '/')
    .replace(/^(\.?\/)+|^\.$|\/+$/g, '');
}

function covers(claim: string, other: string): boolean {
  if (claim === '' || claim === other || other.startsWith(`${claim}/`)) return true;
  // Compiling a glob is slow, and the board asks about every thread.
  if (!/[*?[{(!]/.test(claim) || !other.startsWith(/^[\w/-]*(?=\/)/.exec(claim)?.[0] ?? '')) return false;
  return picomatch([claim, `${claim}/**`], { dot: true })(other);
}

/** Whether two paths or globs are equal, one matches the other, or one is a folder above the other. */
export function claimsOverlap(one: string, other: string): boolean {
  return covers(bare(one), bare(other)) || covers(bare(other), bare(one));
}
