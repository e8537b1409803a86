"""`kuntur completion`: the shells' scripts, and the answers for which they call back."""

from kuntur.cli.completion import offer
from kuntur.cli.flags import Flag, Usage
from kuntur.commands.kuntur import SUBCOMMANDS

# Each reads the kind of the offer, and then a word and its description from each line.
_SCRIPTS = {
    "bash": r"""_kuntur() {
  local kind word begun=${COMP_WORDS[COMP_CWORD]}
  [[ $begun == = ]] && begun=
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do
      [[ $word == "$begun"* ]] && COMPREPLY+=("$word")
    done
  } < <(command kuntur completion --next -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$begun" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
  return 0
}
complete -F _kuntur kuntur""",
    "zsh": r"""#compdef kuntur
_kuntur() {
  local -a lines
  lines=("${(@f)$(command kuntur completion --next -- "${(@)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P 1 '--[^=]#='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    *) shift lines; lines=("${(@)lines/$'\t'/:}"); _describe kuntur lines ;;
  esac
}
if [[ $funcstack[1] == _kuntur ]]; then
  _kuntur "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _kuntur kuntur
fi""",
    "fish": r"""function __kuntur_ask
    set -l begun (commandline -ct)
    set -l before (commandline -opc)
    set -g __kuntur_offer (command kuntur completion --next -- $before[2..] "$begun" 2>/dev/null)
end
function __kuntur_offers
    __kuntur_ask
    contains -- "$__kuntur_offer[1]" $argv
end
complete -c kuntur -e
complete -c kuntur -f
complete -c kuntur -n '__kuntur_offers words' -a '(printf "%s\n" $__kuntur_offer[2..])'
complete -c kuntur -n '__kuntur_offers files folders' -F""",
}

USAGE = Usage(
    "kuntur completion",
    "|".join(_SCRIPTS),
    "Prints the script with which that shell completes kuntur's commands, flags and file names.\n"
    "Put the example in ~/.bashrc, or its like in ~/.zshrc. In fish, pipe the script to 'source'.",
    [Flag("next", "For those scripts: say how the last of the words after -- may go on")],
    'eval "$(kuntur completion bash)"',
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.has("next"):
        *before, begun = line.words or [""]
        found = offer(SUBCOMMANDS, before, begun)
        print(found.kind)
        for word, description in found.words.items():
            print(f"{word}\t{' '.join(description.split())}".rstrip())
    elif len(line.words) == 1 and line.words[0] in _SCRIPTS:
        print(_SCRIPTS[line.words[0]])
    else:
        raise USAGE.error(f"name one shell: {', '.join(_SCRIPTS)}.")
    return 0
