import { closest, distance } from 'fastest-levenshtein';

/** The known name that `typed` most likely stands for, whatever its case and separators. */
export function likelyName(typed: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const folded = known.map(fold);
  const nearest = closest(fold(typed), folded);
  const allowed = nearest.length < 4 ? 1 : 2;
  return distance(fold(typed), nearest) <= allowed ? known[folded.indexOf(nearest)] : undefined;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** Whether one slip of the finger turns `name` into `typed`: a letter added, lost, wrong or swapped. */
export function isSlipOf(typed: string, name: string): boolean {
  const [one, other] = [fold(typed), fold(name)];
  const at = [...one].findIndex((letter, index) => letter !== other[index]);
  const swapped = one.slice(0, at) + one.charAt(at + 1) + one.charAt(at) + one.slice(at + 2);
  return distance(one, other) <= 1 || swapped === other;
}
