package model

import "bytes"

// Resealed returns a file with its checksum mended, or as it is if it is no archive.
func Resealed(file []byte) []byte {
	a, err := readArchive(bytes.NewReader(file), int64(len(file)))
	if err != nil || a.metadata == nil {
		return file
	}
	a.metadata[checksumKey] = a.checksum()
	var sealed bytes.Buffer
	if a.write(&sealed) != nil {
		return file
	}
	return sealed.Bytes()
}
