# A recursive parallel build that shares a job server, and in which one recipe fails.

SELF := $(lastword $(MAKEFILE_LIST))
PARTS := $(shell seq 4)

all: broken report

report:
	$(MAKE) -f $(SELF) program
	./program
	echo finished

broken:
	exit 7

program: $(PARTS:%=part%.o)
	echo 'int part4(void); int main(void) { return part4() - 4; }' | gcc -xc - -xnone $^ -o $@

part%.o:
	echo 'int part$*(void) { return $*; }' | gcc -O2 -include stdlib.h -include math.h -c -xc - -o $@
