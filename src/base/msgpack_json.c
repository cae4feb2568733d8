#include "base/msgpack_json.h"

#include <msgpack.h>

#include "base/str.h"

/* Real records take about ten bytes for a value. */
#define MIN_BYTES_PER_VALUE 8

static json_t *convert(const msgpack_object *object, size_t *values_left);

static json_t *convert_binary(const msgpack_object_bin *binary)
{
	static const char digits[] = "0123456789abcdef";
	g_autoptr(GString) hex = g_string_new(NULL);

	for (uint32_t i = 0; i < binary->size; i++) {
		g_string_append_c(hex, digits[(unsigned char)binary->ptr[i] >> 4]);
		g_string_append_c(hex, digits[binary->ptr[i] & 15]);
	}
	return json_string(hex->str);
}

static json_t *convert_array(const msgpack_object_array *items, size_t *values_left)
{
	g_autoptr(json_t) array = json_array();

	for (uint32_t i = 0; i < items->size; i++)
		if (json_array_append_new(array, convert(&items->ptr[i], values_left)) < 0)
			return NULL;
	return g_steal_pointer(&array);
}

static json_t *convert_map(const msgpack_object_map *map, size_t *values_left)
{
	g_autoptr(json_t) object = json_object();

	for (uint32_t i = 0; i < map->size; i++) {
		const msgpack_object *key = &map->ptr[i].key;

		if (key->type != MSGPACK_OBJECT_STR ||
		    memchr(key->via.str.ptr, 0, key->via.str.size) ||
		    json_object_setn_new(object, key->via.str.ptr, key->via.str.size,
					 convert(&map->ptr[i].val, values_left)) < 0)
			return NULL;
	}
	return g_steal_pointer(&object);
}

/* msgpack-c has limited the depth. */
static json_t *convert(const msgpack_object *object, size_t *values_left)
{
	if (!*values_left)
		return NULL;
	--*values_left;
	switch (object->type) {
	case MSGPACK_OBJECT_BOOLEAN:
		return json_boolean(object->via.boolean);
	case MSGPACK_OBJECT_POSITIVE_INTEGER:
		return object->via.u64 <= INT64_MAX ? json_integer(object->via.i64) : NULL;
	case MSGPACK_OBJECT_NEGATIVE_INTEGER:
		return json_integer(object->via.i64);
	case MSGPACK_OBJECT_FLOAT32:
	case MSGPACK_OBJECT_FLOAT64:
		return json_real(object->via.f64);
	case MSGPACK_OBJECT_STR:
		return json_stringn(object->via.str.ptr, object->via.str.size);
	case MSGPACK_OBJECT_BIN:
		return convert_binary(&object->via.bin);
	case MSGPACK_OBJECT_ARRAY:
		return convert_array(&object->via.array, values_left);
	case MSGPACK_OBJECT_MAP:
		return convert_map(&object->via.map, values_left);
	default:
		return json_null();
	}
}

json_t *json_from_msgpack(GBytes *packed)
{
	size_t size, used = 0;
	const char *data = g_bytes_get_data(packed, &size);
	size_t values_left = MAX(JSON_MAX_VALUES, size / MIN_BYTES_PER_VALUE);
	msgpack_unpacked unpacked;

	msgpack_unpacked_init(&unpacked);
	bool is_whole =
		msgpack_unpack_next(&unpacked, data, size, &used) == MSGPACK_UNPACK_SUCCESS &&
		used == size;
	json_t *value = is_whole ? convert(&unpacked.data, &values_left) : NULL;

	msgpack_unpacked_destroy(&unpacked);
	return value;
}

struct writer {
	msgpack_packer packer;
	const char *const *hash_keys;
};

static void pack(struct writer *writer, const json_t *value, bool holds_hashes);

static void pack_text(struct writer *writer, const char *text, bool may_be_hash)
{
	unsigned char digest[32];
	size_t length = strlen(text);

	if (!may_be_hash || !(str_is_hex(text, 32) || str_is_hex(text, 64))) {
		msgpack_pack_str_with_body(&writer->packer, text, length);
		return;
	}
	for (size_t i = 0; i < length / 2; i++)
		digest[i] = (unsigned char)(g_ascii_xdigit_value(text[2 * i]) * 16 +
					    g_ascii_xdigit_value(text[2 * i + 1]));
	msgpack_pack_bin_with_body(&writer->packer, digest, length / 2);
}

static void pack_object(struct writer *writer, const json_t *object, bool holds_hashes)
{
	g_autoptr(GPtrArray) keys = json_sorted_keys(object);

	msgpack_pack_map(&writer->packer, keys->len);
	for (guint i = 0; i < keys->len; i++) {
		const char *key = keys->pdata[i];

		pack_text(writer, key, false);
		pack(writer, json_object_get(object, key),
		     holds_hashes || g_strv_contains(writer->hash_keys, key));
	}
}

static void pack(struct writer *writer, const json_t *value, bool holds_hashes)
{
	msgpack_packer *packer = &writer->packer;

	switch (json_typeof(value)) {
	case JSON_OBJECT:
		pack_object(writer, value, holds_hashes);
		break;
	case JSON_ARRAY:
		msgpack_pack_array(packer, json_array_size(value));
		for (size_t i = 0; i < json_array_size(value); i++)
			pack(writer, json_array_get(value, i), holds_hashes);
		break;
	case JSON_STRING:
		pack_text(writer, json_string_value(value), holds_hashes);
		break;
	case JSON_INTEGER:
		msgpack_pack_int64(packer, json_integer_value(value));
		break;
	case JSON_REAL:
		msgpack_pack_double(packer, json_real_value(value));
		break;
	case JSON_TRUE:
		msgpack_pack_true(packer);
		break;
	case JSON_FALSE:
		msgpack_pack_false(packer);
		break;
	case JSON_NULL:
		msgpack_pack_nil(packer);
		break;
	}
}

static int append(void *out, const char *block, size_t size)
{
	g_string_append_len(out, block, (gssize)size);
	return 0;
}

GBytes *json_to_msgpack(const json_t *value, const char *const *hash_keys)
{
	GString *out = g_string_new(NULL);
	struct writer writer = { .hash_keys = hash_keys };

	msgpack_packer_init(&writer.packer, out, append);
	pack(&writer, value, false);
	return g_string_free_to_bytes(out);
}
