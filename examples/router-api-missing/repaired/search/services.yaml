apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  selector:
    app: search
  ports:
    - name: http
      port: 80
      targetPort: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: search-canary
spec:
  selector:
    app: search
  ports:
    - name: http
      port: 80
      targetPort: 8080
