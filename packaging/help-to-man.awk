# awk -v version=V -f help-to-man.awk HELP PAGE.in
# Copies the page, with the sections of the tool's --help in the place of @HELP@.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    return "\\&" text
}

function add(line) {
    help = help line "\n"
}

FNR != NR {
    sub(/@VERSION@/, version)
    printf "%s", $0 == "@HELP@" ? help : $0 "\n"
    next
}

/^[A-Z][a-z]+:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    add(".SH " section)
    next
}

section == "" || NF == 0 {
    next
}

# A further line about the option above.
/^       / {
    sub(/^ +/, "")
    add(escaped($0) "\n.br")
    next
}

section == "EXAMPLES" {
    sub(/^ +/, "")
    add(".PP\n.B " escaped($0))
    next
}

{
    sub(/^ +/, "")
    gap = match($0, /  +/)
    add(".TP\n.B " escaped(gap ? substr($0, 1, gap - 1) : $0))
    if (gap)
        add(escaped(substr($0, gap + RLENGTH)))
}
