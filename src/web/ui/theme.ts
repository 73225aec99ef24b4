import { useLayoutEffect, useSyncExternalStore } from 'react';

export function useMedia(query: string): boolean {
  return useSyncExternalStore(
    (notify) => {
      const media = matchMedia(query);
      media.addEventListener('change', notify);
      return () => media.removeEventListener('change', notify);
    },
    () => matchMedia(query).matches,
  );
}

/** The system's choice, unless the user has made another. */
export function useDark(): [dark: boolean, toggle: () => void] {
  const system = useMedia('(prefers-color-scheme: dark)');
  const chosen = useSyncExternalStore(
    (notify) => {
      addEventListener('storage', notify);
      return () => removeEventListener('storage', notify);
    },
    () => localStorage.getItem('theme'),
  );
  const dark = chosen ? chosen === 'dark' : system;
  // In each user, so that the page has its colours by the time that one of them reads them.
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = dark ? 'dark' : 'light'), [dark]);
  function toggle(): void {
    if (dark === system) localStorage.setItem('theme', dark ? 'light' : 'dark');
    else localStorage.removeItem('theme');
    dispatchEvent(new Event('storage'));
  }
  return [dark, toggle];
}
