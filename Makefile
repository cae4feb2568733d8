# `make` writes build/pkgtool. CC, CPPFLAGS, CFLAGS and LDFLAGS are the caller's.
# `make BUILD=DIR` names another folder. The variable is not read from the environment, where conda
# sets it.
BUILD := build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*PKGTOOL_VERSION "\(.*\)"/\1/p' src/base/about.h)

# The library took its longer name in version 6.
MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c && echo msgpack-c || echo msgpack)
LIBRARIES := glib-2.0 jansson yaml-0.1 libarchive libzstd zlib libcrypto libgit2 $(MSGPACK)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers
# libcurl is loaded on first use (src/base/http/curl.c), so only its headers are needed here.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) libcurl))
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Isrc $(LIBRARY_CFLAGS)
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -pthread -lm -ldl

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(1)))
SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
FRONT_SOURCES := $(filter src/cli/%,$(SOURCES))
LIBRARY_SOURCES := $(filter-out $(FRONT_SOURCES),$(SOURCES))
# The tests link a file of their own into one build of the program.
EXTRA_SOURCES :=
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

.PHONY: all check unit-tests fuzzers source-flags install uninstall dist clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/pkgtool
unit-tests: $(UNIT_TESTS)
fuzzers: $(FUZZERS)

$(BUILD)/pkgtool: $(call objects,$(FRONT_SOURCES) $(EXTRA_SOURCES)) $(BUILD)/libpkgtool.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libpkgtool.a: $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The assembler includes this file, which the compiler's dependency list does not show.
$(BUILD)/obj/src/upstream/pins/shipped.o: VERSIONS

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libpkgtool.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libpkgtool.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

check:
	scripts/test

# For clangd and other editors' tools. It lists the tests' files too.
compile_commands.json: $(SOURCES) $(wildcard tests/*/*.c) Makefile
	@jq -n --arg directory '$(CURDIR)' --arg command '$(CC) $(SOURCE_FLAGS) $(WARNINGS) -c' \
		'[$$ARGS.positional[] | {$$directory, file: ., command: "\($$command) \(.)"}]' \
		--args $(filter %.c,$^) >$@

# For tools that parse the source, such as clang-tidy.
source-flags:
	@echo $(SOURCE_FLAGS)

ROOT = $(DESTDIR)$(PREFIX)
BASH_COMPLETION = $(ROOT)/share/bash-completion/completions/pkgtool
ZSH_COMPLETION = $(ROOT)/share/zsh/site-functions/_pkgtool
FISH_COMPLETION = $(ROOT)/share/fish/vendor_completions.d/pkgtool.fish

# The program writes these from its command table, so they cannot drift from it.
$(BUILD)/man/pkgtool.1: $(BUILD)/pkgtool
	rm -rf $(@D) && $< manual $(@D)

$(BUILD)/completions.%: $(BUILD)/pkgtool
	$< completions $* >$@

install: $(BUILD)/pkgtool $(BUILD)/man/pkgtool.1 $(addprefix $(BUILD)/completions.,bash zsh fish)
	install -D -m 755 $(BUILD)/pkgtool "$(ROOT)/bin/pkgtool"
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/man/*.1
	install -D -m 644 -t "$(ROOT)/share/doc/pkgtool/docs" docs/*.md
	install -m 644 README.md "$(ROOT)/share/doc/pkgtool"
	install -D -m 644 $(BUILD)/completions.bash "$(BASH_COMPLETION)"
	install -D -m 644 $(BUILD)/completions.zsh "$(ZSH_COMPLETION)"
	install -D -m 644 $(BUILD)/completions.fish "$(FISH_COMPLETION)"

uninstall:
	rm -f "$(ROOT)/bin/pkgtool" "$(BASH_COMPLETION)" "$(ZSH_COMPLETION)" "$(FISH_COMPLETION)"
	rm -f "$(ROOT)/share/man/man1/pkgtool.1" "$(ROOT)/share/man/man1/"pkgtool-*.1
	rm -rf "$(ROOT)/share/doc/pkgtool"

# The committed tree.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=pkgtool-$(VERSION)/ -o $(BUILD)/pkgtool-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
