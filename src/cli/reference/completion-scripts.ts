import type { CompletionTable, Offer } from './completion-table.ts';

// Each script holds the table, and walks the typed words through it. Only project names need Daedalus itself.
// Those come from a file, so no script ever lets its shell expand one.

const PROJECTS = 'command daedalus completion --projects 2>/dev/null';

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** For bash and zsh. `_daedalus_offers` sets `offers`, and fails for an unknown key. */
function caseFunctions({ steps, offers }: CompletionTable, write: (offer: Offer) => string): string {
  const list = (items: Offer[]): string => items.map((item) => quote(write(item))).join(' ');
  return `_daedalus_step() {
  case $1 in
${[...steps].map(([key, place]) => `    ${quote(key)}) place=${quote(place)} ;;`).join('\n')}
    *) return 1 ;;
  esac
}

_daedalus_offers() {
  case $1 in
${[...offers].map(([key, items]) => `    ${quote(key)}) offers=(${list(items)}) ;;`).join('\n')}
    *) offers=(); return 1 ;;
  esac
}`;
}

export function bash(table: CompletionTable): string {
  return `# Completion of daedalus for bash. In ~/.bashrc: eval "$(daedalus completion bash)"

${caseFunctions(table, ([word]) => word)}

_daedalus() {
  local place=daedalus count=0 flag= word offer offers current=$2
  COMPREPLY=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    # bash makes a word of each =, : and @
    if [[ $word == [=:@] ]]; then flag=\${flag:--none}
    elif [[ $flag ]]; then flag=
    elif [[ $word == -?* ]]; then _daedalus_offers "$place $word" && flag=$word
    elif ((count > 0)) || ! _daedalus_step "$place $word"; then count=$((count + 1))
    fi
  done
  if [[ $flag ]]; then _daedalus_offers "$place $flag"
  elif [[ $current == -* ]]; then _daedalus_offers "$place -"
  else _daedalus_offers "$place $count" || _daedalus_offers "$place more"
  fi
  for offer in "\${offers[@]}"; do
    case $offer in
      @files | @folders)
        compopt -o filenames 2>/dev/null
        [[ $offer == @files ]] && word=-f || word=-d
        while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$word" -- "$current") ;;
      @projects)
        while IFS= read -r word; do
          [[ $word && $word == "$current"* ]] && COMPREPLY+=("$word")
        done < <(${PROJECTS}) ;;
      "$current"*) COMPREPLY+=("$offer") ;;
    esac
  done
  return 0
}

complete -F _daedalus daedalus`;
}

export function zsh(table: CompletionTable): string {
  const described = ([word, meaning]: Offer): string =>
    word.replaceAll(':', '\\:') + (meaning && `:${meaning}`);
  return `#compdef daedalus
# In ~/.zshrc, after compinit: eval "$(daedalus completion zsh)". Or save it as _daedalus on your fpath.

${caseFunctions(table, described)}

_daedalus() {
  local place=daedalus count=0 flag= word result=1
  local -a offers named
  for word in "\${(@)words[2,CURRENT-1]}"; do
    if [[ -n $flag ]]; then flag=
    elif [[ $word == -?* ]]; then _daedalus_offers "$place $word" && flag=$word
    elif ((count > 0)) || ! _daedalus_step "$place $word"; then count=$((count + 1))
    fi
  done
  if [[ -z $flag && $PREFIX == --*=* ]]; then flag=\${PREFIX%%=*}; compset -P 1 '*='; fi
  if [[ -n $flag ]]; then _daedalus_offers "$place $flag"
  elif [[ $PREFIX == -* ]]; then _daedalus_offers "$place -"
  else _daedalus_offers "$place $count" || _daedalus_offers "$place more"
  fi
  for word in "\${offers[@]}"; do
    case $word in
      @files) _files && result=0 ;;
      @folders) _files -/ && result=0 ;;
      @projects) named+=(\${(f)"$(${PROJECTS})"}) ;;
      *) named+=("$word") ;;
    esac
  done
  _describe daedalus named && result=0
  return result
}

if [[ $funcstack[1] == _daedalus ]]; then _daedalus "$@"; else compdef _daedalus daedalus; fi`;
}

export function fish({ steps, offers }: CompletionTable): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const lines = (items: Offer[]): string =>
    items.map(([word, meaning]) => ` ${quoted(word + (meaning && `\t${meaning}`))}`).join('');
  return `# Completion of daedalus for fish. Save it as ~/.config/fish/completions/daedalus.fish

function __daedalus_step
  switch $argv[1]
${[...steps].map(([key, place]) => `    case ${quoted(key)}; echo ${quoted(place)}`).join('\n')}
    case '*'; return 1
  end
end

function __daedalus_offers
  switch $argv[1]
${[...offers].map(([key, items]) => `    case ${quoted(key)}; string join -- \\n${lines(items)}`).join('\n')}
    case '*'; return 1
  end
  return 0
end

function __daedalus
  set -l place daedalus
  set -l count 0
  set -l flag
  set -l current (commandline -ct)
  for word in (commandline -opc)[2..]
    if test -n "$flag"
      set flag
    else if string match -qr -- '^-.' $word
      __daedalus_offers "$place $word" >/dev/null; and set flag $word
    else if test $count = 0; and set -l next (__daedalus_step "$place $word")
      set place $next
    else
      set count (math $count + 1)
    end
  end
  set -l lead ''
  if test -z "$flag"; and set -l parts (string match -r -- '^(--[^=]+)=(.*)' "$current")
    set flag $parts[2]
    set lead "$flag="
    set current $parts[3]
  end
  set -l key $count
  string match -q -- '-*' "$current"; and set key -
  test -n "$flag"; and set key $flag
  for offer in (__daedalus_offers "$place $key"; or __daedalus_offers "$place more")
    switch $offer
      case @files; __fish_complete_path "$current"
      case @folders; __fish_complete_directories "$current"
      case @projects; ${PROJECTS}
      case '*'; printf '%s\\n' $offer
    end
  end | string replace -r -- '^(?=.)' $lead
end

complete -c daedalus -f -a '(__daedalus)'`;
}
