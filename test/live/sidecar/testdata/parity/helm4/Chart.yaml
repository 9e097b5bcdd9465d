apiVersion: v2
name: helm4
version: 1.0.0
