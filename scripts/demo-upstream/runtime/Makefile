CFLAGS ?= -O2
pinned = $(shell sed -n 's/.*"$(1)": "\([^"]*\)".*/\1/p' engine.json)

demo: main.c engine/libengine.so
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ main.c -Lengine -lengine

# The engine is fetched at the commit that this tree pins.
engine/libengine.so: engine.json
	git clone -q --no-checkout -- '$(call pinned,git_url)' engine
	git -C engine checkout -q '$(call pinned,git_tag)'
	$(MAKE) -C engine libengine.so
