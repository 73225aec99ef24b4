/**
 * xterm.js styles itself with `<style>` elements and attributes, and takes no nonce. This lets what a script
 * makes through the content security policy, which goes on refusing the styles of any markup.
 */
export function allowOwnStyles(): void {
  const { nonce } = document.querySelector<HTMLLinkElement>('link[rel=stylesheet]')!;
  const create = document.createElement.bind(document);
  document.createElement = (tag: string, options?: ElementCreationOptions) =>
    Object.assign(create(tag, options), tag === 'style' && { nonce });
  HTMLSpanElement.prototype.setAttribute = function (this: HTMLSpanElement, name, value) {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
}
