apiVersion: v1
kind: Service
metadata:
  name: catalog-stable
spec:
  selector:
    app: catalog
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: v1
kind: Service
metadata:
  name: catalog-canary
spec:
  selector:
    app: catalog
  ports:
    - name: http
      port: 80
      targetPort: http
