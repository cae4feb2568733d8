CFLAGS ?= -O2

libengine.so: engine.c eventlog.h
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -fPIC -Wl,-soname,$@ -o $@ engine.c

demo-profiler: profiler.c eventlog.h
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ profiler.c
