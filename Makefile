# `make` writes build/pkgtool. CC, CPPFLAGS, CFLAGS and LDFLAGS are the caller's.
# BUILD names another folder for objects built with other flags.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

LIBRARIES := glib-2.0 jansson yaml-0.1 libarchive libzstd libcrypto libgit2 libcurl
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Isrc $(LIBRARY_CFLAGS)
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -pthread -lm -ldl

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(1)))
FRONT_SOURCES := src/main.c $(wildcard src/cli/*.c src/cmd/*.c)
LIBRARY_SOURCES := $(filter-out $(FRONT_SOURCES),$(wildcard src/*/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

.PHONY: all unit-tests fuzzers source-flags clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/pkgtool
unit-tests: $(UNIT_TESTS)
fuzzers: $(FUZZERS)

$(BUILD)/pkgtool: $(call objects,$(FRONT_SOURCES)) $(BUILD)/libpkgtool.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libpkgtool.a: $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libpkgtool.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libpkgtool.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# For tools that parse the source, such as clang-tidy.
source-flags:
	@echo $(SOURCE_FLAGS)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
